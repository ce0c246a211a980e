#pragma once

#include <string>
#include <vector>

#include "shared/contract/contract.h"

namespace wiremul {

// DPDK refuses to start if its socket's path would be too long, and a run matters more than watching it.
bool telemetry_fits(const std::string& run);

// While it lives, DPDK's telemetry socket answers /wiremul/stats. docs/tuning.md lists the fields.
// Answers are made on DPDK's own threads, and only read what the stages publish anyway.
class Telemetry {
 public:
  Telemetry(Contract& contract, Mode mode, const PipelineConfig& config,
            const std::vector<int>& controller_cpus);
  Telemetry(const Telemetry&) = delete;
  Telemetry& operator=(const Telemetry&) = delete;
  ~Telemetry();
};

}  // namespace wiremul
