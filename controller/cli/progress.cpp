#include "controller/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "controller/cli/report.h"
#include "controller/ranks/team.h"

namespace wiremul {

Progress::Progress(std::string task, double total, double done)
    : task_(std::move(task)),
      total_(total),
      done_(done),
      done_before_(done),
      terminal_(::isatty(STDERR_FILENO) != 0),
      next_report_(terminal_ ? 0.3 : 2) {}

Progress::~Progress() {
  if (drawn_) print_to_stderr("\033[K");
}

void Progress::reach(double done) {
  done_ = std::min(done, total_);
  const double elapsed = seconds_since(start_);
  if (elapsed < next_report_ || done_ <= done_before_ || !Team::leads()) return;
  next_report_ = elapsed + (terminal_ ? 0.2 : 10);

  const double left = std::max(1.0, std::ceil(elapsed * (total_ - done_) / (done_ - done_before_)));
  const std::string line =
      fmt::format("{}: {:.0f}%, {} left", task_, 100 * done_ / total_, format_seconds(left));
  // The cursor waits at the start of the line, so that a log message overwrites it.
  print_to_stderr(line + (terminal_ ? "\033[K\r" : "\n"));
  drawn_ = terminal_;
}

}  // namespace wiremul
