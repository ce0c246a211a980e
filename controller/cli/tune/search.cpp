#include "controller/cli/tune/search.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace wiremul {
namespace {

// Less than this may be noise.
constexpr double kRealGain = 1.03;
constexpr double kLowestMpps = 0.5;
constexpr double kLimitResolution = 1.05;
constexpr double kLimitBinds = 0.8;
constexpr double kRetreat = 0.9;
// Once frames have been lost, the rest of the budget goes to finding the rate at which they are not.
constexpr double kShareForKnobsUnderLoss = 0.5;

double in_hundredths(double mpps) { return std::floor(mpps * 100) / 100; }

class KnobSearch {
 public:
  KnobSearch(const Knobs& held, const TuningBench& bench) : held_(held), bench_(bench) {}

  Tuning run() {
    cores_ = measure(held_).cores;
    if (held_.layout == CoreLayout::automatic && !bench_.placed_by_hand) try_layouts();
    if (held_.lanes == 0) try_lanes();
    if (held_.window == 0) {
      const int window = leader().knobs.window;
      for (const int size : {window / 2, window * 2, window / 4, window * 4}) {
        if (size >= std::max(held_.burst, 32)) try_with(&Knobs::window, size);
      }
    }
    if (held_.burst == 0) {
      for (const int size : {128, 512, 64, 32}) {
        if (size <= leader().knobs.window) try_with(&Knobs::burst, size);
      }
    }
    if (lossy_ && (!best_ || lossy_->mpps > best_->mpps)) find_limit();
    confirm();
    return {best_, complete_};
  }

 private:
  const TuningTrial& leader() const { return best_ ? *best_ : *lossy_; }

  TuningTrial measure(const Knobs& knobs) {
    const TuningTrial trial = bench_.measure(knobs);
    tried_.push_back(trial.knobs);
    if (!trial.failure.text().empty()) return trial;
    std::optional<TuningTrial>& rival = trial.lossless ? best_ : lossy_;
    if (!rival || trial.mpps > kRealGain * rival->mpps) rival = trial;
    return trial;
  }

  // One trial is kept back to confirm the winner.
  bool has_time(double share) {
    const bool enough = bench_.spent_after(2) <= share;
    complete_ &= enough;
    return enough;
  }

  void try_knobs(const Knobs& knobs) {
    if (std::ranges::count(tried_, knobs) == 0 && has_time(lossy_ ? kShareForKnobsUnderLoss : 1))
      measure(knobs);
  }

  void try_with(int Knobs::*knob, int value) {
    Knobs knobs = leader().knobs;
    knobs.*knob = value;
    try_knobs(knobs);
  }

  int most_lanes(CoreLayout layout) const {
    if (!bench_.soft_switch) return (cores_ - 1) / (layout == CoreLayout::together ? 1 : 2);
    return cores_ / (layout == CoreLayout::apart ? 4 : layout == CoreLayout::planner_apart ? 2 : 1);
  }

  void try_layouts() {
    // Beside a soft switch, `automatic` is `together`. Beside a NIC it is `apart` wherever that fits.
    const auto layouts = bench_.soft_switch ? std::vector{CoreLayout::planner_apart, CoreLayout::apart}
                                            : std::vector{CoreLayout::together};
    for (const CoreLayout layout : layouts) {
      Knobs knobs = held_;
      knobs.layout = layout;
      if (most_lanes(layout) >= std::max(held_.lanes, 1)) try_knobs(knobs);
    }
  }

  void try_lanes() {
    const Knobs start = leader().knobs;
    const int most = std::clamp(most_lanes(start.layout), 1, kMaxLanes);
    for (const int lanes : {start.lanes * 2, start.lanes / 2, start.lanes + 1, start.lanes - 1}) {
      // Lanes share a NIC's RX queue, so each number of them has its own window.
      Knobs knobs = held_;
      knobs.layout = start.layout;
      knobs.lanes = std::clamp(lanes, 1, most);
      const auto same = [&](const Knobs& tried) {
        return tried.layout == knobs.layout && tried.lanes == knobs.lanes;
      };
      if (std::ranges::none_of(tried_, same)) try_knobs(knobs);
    }
  }

  // Bisects max_mpps for the fastest knobs that lost frames.
  void find_limit() {
    Knobs knobs = lossy_->knobs;
    double safe = best_ ? best_->mpps : 0;
    double lossy = held_.max_mpps != 0 ? held_.max_mpps : INFINITY;
    double next = std::min(std::max(lossy_->mpps, kLowestMpps), lossy * kRetreat);
    while (lossy > kLimitResolution * safe && next >= kLowestMpps && has_time(1)) {
      knobs.max_mpps = in_hundredths(next);
      const TuningTrial trial = measure(knobs);
      if (trial.lossless && trial.mpps < kLimitBinds * next) return;
      (trial.lossless ? safe : lossy) = next;
      next = std::isinf(lossy) ? 2 * safe : (safe + lossy) / 2;
    }
  }

  // The fastest of many trials was also lucky, so its figure is taken again.
  void confirm() {
    while (best_) {
      const TuningTrial again = bench_.measure(best_->knobs);
      if (again.lossless) {
        best_ = again;
        return;
      }
      Knobs knobs = best_->knobs;
      knobs.max_mpps = best_->mpps;
      best_.reset();
      while (!best_ && knobs.max_mpps * kRetreat >= kLowestMpps && has_time(1)) {
        knobs.max_mpps = in_hundredths(knobs.max_mpps * kRetreat);
        measure(knobs);
      }
    }
  }

  Knobs held_;
  const TuningBench& bench_;
  int cores_ = 1;
  std::vector<Knobs> tried_;
  std::optional<TuningTrial> best_;
  std::optional<TuningTrial> lossy_;
  bool complete_ = true;
};

}  // namespace

Tuning search_knobs(const Knobs& held, const TuningBench& bench) { return KnobSearch(held, bench).run(); }

}  // namespace wiremul
