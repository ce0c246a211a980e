// Reads are what the counters readout costs, so a pass fills the banks that let its job end soonest.
#pragma once

#include <cstdint>
#include <vector>

#include "controller/scheduler/readout.h"
#include "controller/scheduler/traffic.h"
#include "controller/topology/plan.h"

namespace wiremul {

// By route: the counters that the next pass may use, which are all of its bank or none.
std::vector<uint32_t> grant_banks(const Config& config, const NetworkPlan& plan, const Demand& demand);

// The reads that a job takes if nothing lags or is lost.
Traffic estimate_reads(const Config& config, const NetworkPlan& plan, const Job& job);

}  // namespace wiremul
