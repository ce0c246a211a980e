#pragma once

#include <chrono>
#include <memory>

#include "controller/cli/top/activity.h"

struct screen;

namespace wiremul {

// The whole terminal, until it is destroyed.
class TopScreen {
 public:
  // Null if the terminal cannot be drawn on.
  static std::unique_ptr<TopScreen> open();
  explicit TopScreen(screen* terminal);
  TopScreen(const TopScreen&) = delete;
  TopScreen& operator=(const TopScreen&) = delete;
  ~TopScreen();

  void show(ActivityText text);
  // Answers keys and resizing for that long. False if the user has quit.
  bool attend(std::chrono::duration<double> time);

 private:
  void draw();

  screen* terminal_;
  ActivityText text_;
  int first_stage_ = 0;
};

}  // namespace wiremul
