#pragma once

#include <algorithm>

#include "shared/base/clock.h"

namespace wiremul {

// A token bucket, kept as the time at which all that was spent has been earned.
class Pacer {
 public:
  // After a pause, this much time can be spent at once.
  explicit Pacer(Clock::duration depth) : depth_(depth) {}

  bool allows(Clock::time_point now) const { return now >= earned_; }
  void spend(Clock::time_point now, double nanoseconds) {
    earned_ = std::max(earned_, now - depth_) + std::chrono::nanoseconds(static_cast<int64_t>(nanoseconds));
  }

 private:
  Clock::duration depth_;
  Clock::time_point earned_;
};

}  // namespace wiremul
