#pragma once

#include <string_view>

#include "shared/base/clock.h"

namespace wiremul {

// Tells systemd how the service is doing. Outside a Type=notify unit it does nothing.
class SystemdNotifier {
 public:
  SystemdNotifier();

  // These two may be called often.
  void downloading(std::string_view file);
  void healthy();

  static void status(std::string_view text);
  static void ready(std::string_view text);
  static void stopping();

 private:
  Clock::duration watchdog_interval_{};  // Zero without a watchdog.
  Clock::time_point next_watchdog_;
  Clock::time_point next_extension_;
};

}  // namespace wiremul
