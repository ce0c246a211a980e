// The cabling as a graph, and the ways through it.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "controller/topology/plan.h"

namespace wiremul {

struct PortOnSwitch {
  size_t switch_index;
  std::string port;
};

using Trunk = std::array<PortOnSwitch, 2>;

// A route before it has trunks and a VLAN.
struct Path {
  size_t tx_nic;
  std::optional<size_t> rx_nic;
  std::vector<size_t> switches;
  size_t home;  // An index into `switches`.
};

class Fabric {
 public:
  explicit Fabric(const Config& config);

  const PortOnSwitch& port_of_nic(size_t nic) const { return nic_ports_[nic]; }
  const std::vector<Trunk>& trunks() const { return trunks_; }
  // Indices into trunks().
  std::vector<size_t> trunks_between(size_t one, size_t other) const;
  bool is_chain() const;

  // Every way from `nic` that ends at the switch `home`.
  std::vector<Path> paths_to(size_t nic, size_t home) const;
  // Every way from `nic` through the switch `home` to another nic.
  std::vector<Path> paths_through(size_t nic, size_t home) const;

 private:
  using Walk = std::vector<size_t>;

  // No walk visits a switch twice, because a VLAN has one way in and one way out of each.
  std::vector<Walk> walks_from(size_t start) const;

  size_t switch_count_;
  std::vector<PortOnSwitch> nic_ports_;
  std::vector<Trunk> trunks_;
};

}  // namespace wiremul
