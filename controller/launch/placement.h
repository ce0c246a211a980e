#pragma once

#include <optional>
#include <set>
#include <vector>

#include "shared/config/config.h"

struct hwloc_topology;

namespace wiremul {

// The CPU of each stage.
struct Placement {
  std::vector<int> planners;
  std::vector<int> tx_workers;
  std::vector<int> rx_counters;
  std::vector<int> soft_switch;  // Empty without one.
  std::vector<int> controller;   // It moves among these.
  int cores = 0;                 // How many there were to choose from.
};

struct PlacementRequest {
  const Config& config;
  bool soft_switch;
  int rx_ports;
  std::optional<int> numa_node;  // The NIC's.
};

struct HostCpus {
  hwloc_topology* topology;  // Only the CPUs of this process's cpuset.
  std::set<int> affinity;
  std::set<int> isolated;
};

Placement place_stages(const HostCpus& host, const PlacementRequest& request);

// On this machine.
Placement place_stages(const PlacementRequest& request);

}  // namespace wiremul
