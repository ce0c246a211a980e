#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wiremul {

// Passes on text, which comes in pieces, up to the first stop string. The strings must outlive it.
class StopStrings {
 public:
  explicit StopStrings(std::span<const std::string> stops) : stops_(stops) {}

  // Holds back an ending that may yet become a stop string.
  std::string push(std::string_view text);
  std::string finish();
  bool found() const { return found_; }

 private:
  std::span<const std::string> stops_;
  std::string held_;
  bool found_ = false;
};

}  // namespace wiremul
