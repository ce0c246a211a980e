#include "controller/topology/fabric.h"

#include <algorithm>

namespace wiremul {

Fabric::Fabric(const Config& config) : switch_count_(config.switches.size()), nic_ports_(config.nics.size()) {
  const auto port_at = [&](const CableEnd& end) {
    const auto entry = std::ranges::find(config.switches, end.device, &SwitchEntry::name);
    return PortOnSwitch{static_cast<size_t>(entry - config.switches.begin()), end.port};
  };
  const auto nic_at = [&](const CableEnd& end) {
    return std::ranges::find(config.nics, end.device, &NicConfig::name) - config.nics.begin();
  };
  for (const auto& [from, to] : config.cables) {
    if (from.port.empty()) {
      nic_ports_.at(nic_at(from)) = port_at(to);
    } else if (to.port.empty()) {
      nic_ports_.at(nic_at(to)) = port_at(from);
    } else {
      trunks_.push_back({port_at(from), port_at(to)});
    }
  }
}

std::vector<size_t> Fabric::trunks_between(size_t one, size_t other) const {
  std::vector<size_t> found;
  for (size_t index = 0; index < trunks_.size(); ++index) {
    const auto& [first, second] = trunks_[index];
    if (std::minmax(first.switch_index, second.switch_index) == std::minmax(one, other)) {
      found.push_back(index);
    }
  }
  return found;
}

// From the end of a chain there is one walk to each switch, and the longest takes in all of them.
bool Fabric::is_chain() const {
  for (size_t start = 0; start < switch_count_; ++start) {
    const std::vector<Walk> walks = walks_from(start);
    if (walks.size() == switch_count_ && walks.back().size() == switch_count_) return true;
  }
  return false;
}

std::vector<Path> Fabric::paths_to(size_t nic, size_t home) const {
  std::vector<Path> paths;
  for (const Walk& walk : walks_from(nic_ports_[nic].switch_index)) {
    if (walk.back() == home) paths.push_back({nic, std::nullopt, walk, walk.size() - 1});
  }
  return paths;
}

std::vector<Path> Fabric::paths_through(size_t nic, size_t home) const {
  std::vector<Path> paths;
  for (const Walk& walk : walks_from(nic_ports_[nic].switch_index)) {
    const size_t position = std::ranges::find(walk, home) - walk.begin();
    if (position == walk.size()) continue;
    for (size_t other = 0; other < nic_ports_.size(); ++other) {
      if (other != nic && nic_ports_[other].switch_index == walk.back()) {
        paths.push_back({nic, other, walk, position});
      }
    }
  }
  return paths;
}

// Shortest first.
std::vector<Fabric::Walk> Fabric::walks_from(size_t start) const {
  std::vector<Walk> walks{{start}};
  for (size_t index = 0; index < walks.size(); ++index) {
    for (size_t next = 0; next < switch_count_; ++next) {
      Walk longer = walks[index];
      if (std::ranges::count(longer, next) != 0 || trunks_between(longer.back(), next).empty()) continue;
      longer.push_back(next);
      walks.push_back(std::move(longer));
    }
  }
  return walks;
}

}  // namespace wiremul
