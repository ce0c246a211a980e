#include "controller/cli/tune/search.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace wiremul {
namespace {

// A lab of four cores that is fastest with planners apart, bursts of 64 and a window of 4,096.
struct ModelLab {
  double loses_above = INFINITY;
  int budget = 100;
  std::vector<Knobs> tried;

  TuningTrial measure(Knobs knobs) {
    const bool halves = knobs.layout == CoreLayout::planner_apart;
    if (knobs.lanes == 0) knobs.lanes = halves ? 2 : knobs.layout == CoreLayout::apart ? 1 : 4;
    if (knobs.burst == 0) knobs.burst = 256;
    if (knobs.window == 0) knobs.window = 2048;
    tried.push_back(knobs);
    TuningTrial trial{knobs, 4, (halves ? 25.0 : 10.0) * knobs.lanes};
    trial.mpps *= (knobs.burst == 64 ? 1.2 : 1) * (knobs.window == 4096 ? 1.1 : 1);
    if (knobs.max_mpps != 0) trial.mpps = std::min(trial.mpps, knobs.max_mpps);
    trial.lossless = trial.mpps <= loses_above;
    if (knobs.window > 4096) trial.failure.assign("no memory");
    return trial;
  }

  Tuning tune(const Knobs& held = {}) {
    return search_knobs(held,
                        {[this](const Knobs& knobs) { return measure(knobs); },
                         [this](int more) { return static_cast<double>(tried.size() + more) / budget; }});
  }
};

TEST(Tuning, FindsTheBestOfEachKnob) {
  const Tuning tuning = ModelLab().tune();
  EXPECT_EQ(tuning.best.value_or(TuningTrial{}).knobs, (Knobs{CoreLayout::planner_apart, 2, 64, 4096, 0}));
  EXPECT_TRUE(tuning.complete);
}

TEST(Tuning, FindsTheRateAboveWhichALinkLosesFrames) {
  for (const double limit : {0.9, 7.0, 14.2, 45.0, 58.0}) {
    const TuningTrial best = ModelLab{limit}.tune().best.value_or(TuningTrial{});
    EXPECT_LE(best.mpps, limit);
    EXPECT_GT(best.mpps, 0.92 * limit);
  }
}

TEST(Tuning, OffersNothingIfEveryRateLosesFrames) { EXPECT_FALSE(ModelLab{0}.tune().best); }

TEST(Tuning, LeavesConfiguredKnobsAlone) {
  ModelLab lab;
  lab.tune({.lanes = 3, .burst = 100, .max_mpps = 20});
  EXPECT_GT(lab.tried.size(), 2u);
  for (const Knobs& knobs : lab.tried)
    EXPECT_EQ(knobs, (Knobs{CoreLayout::automatic, 3, 100, knobs.window, 20}));
}

TEST(Tuning, KeepsToItsBudget) {
  ModelLab lab{.budget = 5};
  const Tuning tuning = lab.tune();
  EXPECT_EQ(lab.tried.size(), 5u);
  EXPECT_TRUE(tuning.best);
  EXPECT_FALSE(tuning.complete);
}

}  // namespace
}  // namespace wiremul
