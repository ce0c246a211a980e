#pragma once

#include <string>
#include <vector>

#include "shared/contract/contract.h"

namespace wiremul {

// The memory that a stage alone, and the peer beside it, run in: hugepages if enough are free.
std::vector<std::string> benchmark_memory_arguments();

// Frames a second of a TX worker on net_null or an RX counter on net_ring, alone on this thread's core.
// The same thread feeds it, so the figure includes that. It starts DPDK, so a process can do it once.
double measure_stage(StageKind kind, double seconds);

}  // namespace wiremul
