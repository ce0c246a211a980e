#pragma once

#include <vector>

#include "controller/topology/plan.h"

namespace wiremul {

// With the counters readout, each switch is home to this many routes.
inline constexpr int kBanks = 3;

// The VLAN id that lies `offset` above network.first_vlan.
uint16_t vlan_id_at(const Config& config, size_t offset);

// Each route's VLAN, nics and ports. It has no filters or counters yet.
std::vector<Route> lay_routes(const Config& config);

}  // namespace wiremul
