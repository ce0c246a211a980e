#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shared/config/config.h"
#include "shared/wire/switch_config.h"

namespace wiremul {

// One switch on a route. Indices are into Config::switches and Config::nics.
struct Hop {
  size_t switch_index;
  std::string in_port;
  std::string out_port;  // Empty where frames end, as they do with the counters readout.
  std::string filter;    // Counts this route's frames here; empty on an unmanaged switch.
};

// A VLAN, and the one way that its frames travel.
struct Route {
  uint16_t vlan;
  size_t tx_nic;
  std::optional<size_t> rx_nic;  // Empty with the counters readout.
  std::vector<Hop> hops;
  size_t home;  // The hop whose switch this route belongs to: it counts or mirrors.
  // With the counters readout, the home filter has this many, at kFilterCounterBase and up.
  // A switch has a few such banks, smallest first.
  uint32_t counters = 0;
};

struct NetworkPlan {
  std::vector<Route> routes;           // Ordered by home switch.
  std::vector<SwitchConfig> switches;  // One for each of Config::switches.
};

// Topology and readout to routes and switch configurations. Cabling that cannot serve is an InputError.
NetworkPlan plan_network(const Config& config);

// Three counters for the probes, and the filter's implicit term.
inline constexpr int kTermsAroundWeights = 4;
// One route, to the first nic's switch, whose filter starts with `weights`. Other switches get nothing.
NetworkPlan plan_weighted_network(const Config& config, std::vector<FilterTerm> weights);

// The counter of a filter for the address kFilterCounterBase + index.
std::string output_counter_name(uint32_t index);
// The counter of an audit filter for all addresses in the batch of `address`.
std::string batch_counter_name(uint32_t address);

// TCAM entries, implicit terms included.
int tcam_terms_of(const SwitchConfig& config);

}  // namespace wiremul
