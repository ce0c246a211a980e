#pragma once

#include <functional>
#include <optional>
#include <string>

#include "shared/config/config.h"

namespace wiremul {

// What is tuned. Zero and `automatic` leave the choice to wiremul.
struct Knobs {
  CoreLayout layout = CoreLayout::automatic;
  int lanes = 0;
  int burst = 0;
  int window = 0;
  double max_mpps = 0;

  bool operator==(const Knobs&) const = default;
};

struct TuningTrial {
  Knobs knobs;  // As the pipeline chose them.
  int cores = 1;
  double mpps = 0;
  bool lossless = false;
  FixedText<500> failure;  // Why it did not run, if it did not.
};

struct TuningBench {
  std::function<TuningTrial(const Knobs&)> measure;  // The first trial must run, or throw.
  // The share of the time budget that will have gone after that many more trials.
  std::function<double(int trials)> spent_after;
  bool soft_switch = true;
  bool placed_by_hand = false;
};

struct Tuning {
  std::optional<TuningTrial> best;  // Lossless in two trials, the second of which this is.
  bool complete = true;             // The budget cut nothing short.
};

// Changes one knob at a time and keeps what is faster. Knobs that are set in `held` stay, except that
// max_mpps may be lowered.
Tuning search_knobs(const Knobs& held, const TuningBench& bench);

}  // namespace wiremul
