#include "controller/launch/trial.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "controller/launch/lab.h"
#include "controller/readout/probe.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

// Written by the child, in memory that it shares with its parent.
struct TrialOutcome {
  bool ended = false;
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
  outcome.ended = true;
}

// An interrupted child has a commit to take back, so it is told and then waited for.
void wait_for_trial(pid_t child) {
  for (bool told = false; ::waitpid(child, nullptr, WNOHANG) == 0;) {
    if (interrupt_requested && !std::exchange(told, true)) ::kill(child, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  throw_if_interrupted();
}

}  // namespace

ReadoutTrial try_readout(const Config& config, const NetworkPlan& plan, const NetworkOptions& options) {
  const auto memory = Mapping::of_zeros(sizeof(TrialOutcome));
  TrialOutcome& outcome = *new (memory->bytes().data()) TrialOutcome;
  const pid_t child = ::fork();
  if (child < 0) throw RunError("cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    run_trial(config, plan, options, outcome);
    ::_exit(0);
  }
  wait_for_trial(child);
  if (!outcome.ended)
    return {.failure = "its process died; the next run undoes what it left on the switches"};
  return {{outcome.limits.begin(), outcome.limits.begin() + outcome.count}, outcome.failure.text()};
}

}  // namespace wiremul
