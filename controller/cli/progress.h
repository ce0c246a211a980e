#pragma once

#include <string>

#include "shared/base/clock.h"

namespace wiremul {

// Share done and time left, on stderr. A terminal gets one line, redrawn and finally erased.
// A log gets a line after two seconds and then every ten, so short work prints nothing.
class Progress {
 public:
  // `done` was done before, and says nothing about the rate.
  Progress(std::string task, double total, double done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void reach(double done);
  void advance(double amount) { reach(done_ + amount); }

 private:
  std::string task_;
  double total_;
  double done_;
  double done_before_;
  bool terminal_;
  double next_report_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
};

}  // namespace wiremul
