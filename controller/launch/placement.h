#pragma once

#include <optional>
#include <vector>

#include "shared/config/config.h"

struct hwloc_topology;

namespace wiremul {

// The CPU of each stage. A soft switch forwards on its lane's TX CPU.
struct Placement {
  std::vector<int> planners;
  std::vector<int> tx_workers;
  std::vector<int> rx_counters;
  std::vector<int> controller;  // It moves among these.
};

struct PlacementRequest {
  const PipelineConfig& pipeline;
  bool soft_switch;
  int rx_ports;
  std::optional<int> numa_node;  // The NIC's.
};

Placement place_stages(hwloc_topology* machine, const PlacementRequest& request);

// On this machine, within the CPUs that this process may use.
Placement place_stages(const PlacementRequest& request);

}  // namespace wiremul
