#include "controller/launch/readout_trial.h"

#include "controller/launch/lab.h"
#include "controller/readout/probe.h"
#include "shared/base/forked.h"

namespace wiremul {
namespace {

// Written by the child, in memory that it shares with its parent.
struct TrialOutcome {
  size_t count = 0;
  std::array<LosslessLimit, 8 * kMaxSwitches> limits{};
  FixedText<1000> failure;
};

void run_trial(const Config& config, const NetworkPlan& plan, const NetworkOptions& options,
               TrialOutcome& outcome) {
  try {
    Lab lab(config, plan, options);
    lab.try_out([&] {
      probe_network(lab.wiring());
      for (const LosslessLimit& limit : sweep_rates(lab.wiring())) outcome.limits.at(outcome.count++) = limit;
    });
  } catch (const std::exception& error) {
    outcome.failure.assign(error.what());
  }
}

}  // namespace

ReadoutTrial try_readout(const Config& config, const NetworkPlan& plan, const NetworkOptions& options) {
  const auto memory = Mapping::of_zeros(sizeof(TrialOutcome));
  TrialOutcome& outcome = *new (memory->bytes().data()) TrialOutcome;
  if (!run_forked([&] { run_trial(config, plan, options, outcome); })) {
    return {.failure = "its process died; the next run undoes what it left on the switches"};
  }
  return {{outcome.limits.begin(), outcome.limits.begin() + outcome.count}, outcome.failure.text()};
}

}  // namespace wiremul
