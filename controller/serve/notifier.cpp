#include "controller/serve/notifier.h"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include <algorithm>
#include <string>

namespace wiremul {
namespace {

// After the download's last byte, it has to cover the rest of the start.
constexpr std::chrono::microseconds kStartExtension = std::chrono::minutes(5);

void notify(std::string_view assignments, std::string_view status) {
  std::string line(status);
  std::ranges::replace(line, '\n', ' ');  // A new line would start another assignment.
  ::sd_notify(0, fmt::format("{}STATUS={}", assignments, line).c_str());
}

bool is_due(Clock::time_point& next, Clock::duration interval) {
  const auto now = Clock::now();
  if (now < next) return false;
  next = now + interval;
  return true;
}

}  // namespace

SystemdNotifier::SystemdNotifier() {
  uint64_t limit = 0;
  if (::sd_watchdog_enabled(0, &limit) > 0) watchdog_interval_ = std::chrono::microseconds(limit / 4);
}

void SystemdNotifier::downloading(std::string_view file) {
  if (!is_due(next_extension_, std::chrono::seconds(1))) return;
  notify(fmt::format("EXTEND_TIMEOUT_USEC={}\n", kStartExtension.count()),
         fmt::format("downloading {}", file));
}

void SystemdNotifier::healthy() {
  if (watchdog_interval_.count() != 0 && is_due(next_watchdog_, watchdog_interval_))
    ::sd_notify(0, "WATCHDOG=1");
}

void SystemdNotifier::status(std::string_view text) { notify("", text); }

void SystemdNotifier::ready(std::string_view text) { notify("READY=1\n", text); }

void SystemdNotifier::stopping() { notify("STOPPING=1\n", "stopping"); }

}  // namespace wiremul
