#pragma once

#include <string>
#include <vector>

#include "controller/launch/backend.h"
#include "controller/readout/sweep.h"

namespace wiremul {

struct ReadoutTrial {
  std::vector<LosslessLimit> limits;
  std::string failure;  // Empty if the readout works.
};

// Configures the switches for the configuration's readout, probes and sweeps them, and puts them back.
// DPDK starts only once in a process, so this forks: the caller must have no other thread.
ReadoutTrial try_readout(const Config& config, const NetworkPlan& plan, const NetworkOptions& options);

}  // namespace wiremul
