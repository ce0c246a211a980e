// What a run did between snapshots.
#pragma once

#include <span>

#include "controller/cli/top/snapshot.h"

namespace wiremul {

struct StageActivity {
  StageCounters last;
  double frames_per_second = 0;
  double busy = 0;  // Shares, from 0 to 1.
  double fill = 0;
};

struct RunActivity {
  RunSnapshot last;
  double frames_per_second = 0;
  double bits_per_second = 0;
  double resends_per_second = 0;
  std::vector<StageActivity> stages;
  // A stage's name, or "controller", "network", "frame loss", "rate limit" or "none".
  std::string bottleneck;
  std::string reason;
};

// From two or more snapshots of one pipeline. Rings fill and drain in microseconds, so more is better.
RunActivity activity_over(std::span<const RunSnapshot> snapshots);

// The lines of the display.
struct ActivityText {
  std::vector<std::string> heading;
  std::string columns;
  std::vector<std::string> stages;
};
ActivityText describe_activity(std::string_view run, const RunActivity& activity);

}  // namespace wiremul
