#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/topology/plan.h"
#include "shared/contract/contract.h"

namespace wiremul {

struct HostPortInfo {
  HostPort port;
  Mac mac;
  uint32_t megabits = 0;  // Zero for a virtual port, whose speed means nothing.
};

// The host's ports, started, by Config::nics. They must outlive the workers.
class HostPorts {
 public:
  virtual ~HostPorts() = default;

  std::vector<HostPortInfo> nics;
  uint32_t window = 0;  // Frames that each lane can have in flight without overflowing a queue.
};

struct PortRequest {
  const Config& config;
  const NetworkPlan& plan;
  uint16_t lanes;
  uint16_t rx_counters;

  bool receives_on(size_t nic) const {
    return std::ranges::any_of(plan.routes, [nic](const Route& route) { return route.rx_nic == nic; });
  }
};

// Rings for each cable. The soft switches' ends are listed in `embedded`.
std::unique_ptr<HostPorts> lay_soft_cables(const PortRequest& request, EmbeddedSwitches& embedded);

// The EAL arguments that let DPDK take the configured NICs, and no others.
std::vector<std::string> nic_arguments(const Config& config);
std::optional<int> numa_node_of_nics(const Config& config);
// Returns once every link is up.
std::unique_ptr<HostPorts> start_nics(const PortRequest& request);

// The frames that a lane may have in flight on soft cables.
uint32_t soft_window(const PipelineConfig& config, uint32_t lanes);

}  // namespace wiremul
