#pragma once

#include <chrono>
#include <string_view>

#include "shared/base/clock.h"
#include "shared/base/error.h"
#include "shared/base/interrupt.h"

namespace wiremul {

// The connection ended or fell silent. A new one may work.
class ConnectionLost : public RunError {
  using RunError::RunError;
};

// Clean-up, and a commit that it would have to wait for anyway, go on after Ctrl-C.
enum class OnInterrupt : bool { stop, go_on };

class SshDeadline {
 public:
  SshDeadline(std::chrono::milliseconds limit, OnInterrupt on_interrupt)
      : limit_(limit), end_(Clock::now() + limit), on_interrupt_(on_interrupt) {}

  bool passed() const { return Clock::now() >= end_; }
  void restart() { end_ = Clock::now() + limit_; }

  // Call it on each round of a wait.
  void check(std::string_view awaited) const {
    if (on_interrupt_ == OnInterrupt::stop) throw_if_interrupted();
    if (!passed()) return;
    throw ConnectionLost("waited {:g} s for {} in vain; check the management network and the switch's load",
                         std::chrono::duration<double>(limit_).count(), awaited);
  }

 private:
  std::chrono::milliseconds limit_;
  Clock::time_point end_;
  OnInterrupt on_interrupt_;
};

// How long a wait sleeps before it looks at its deadline and at Ctrl-C again.
inline constexpr int kWaitRoundMs = 50;

}  // namespace wiremul
