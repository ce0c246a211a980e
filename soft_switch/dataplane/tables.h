// A switch configuration, compiled for the ports that have a cable. Sets of ports are bit masks.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "soft_switch/dataplane/filter_table.h"

namespace wiremul {

inline constexpr size_t kMaxSwitchPorts = 32;
inline constexpr size_t kVlanIds = 4096;

struct ProgrammedFilter {
  Filter source;
  FilterTable table;
  size_t first_counter;  // Among those of all filters.
};

struct PortTable {
  bool enabled = true;
  bool trunk = true;
  uint16_t access_vlan = 0;
  uint32_t mtu = kDefaultMtu;
  int filter = FilterTable::kNone;
  std::optional<StormControl> storm_control;
};

struct VlanTable {
  uint32_t members = 0;
  int filter = FilterTable::kNone;
};

struct Tables {
  std::vector<ProgrammedFilter> filters;
  size_t counters = 0;
  std::vector<PortTable> ports;
  std::array<VlanTable, kVlanIds> vlans{};
  std::vector<uint32_t> mirror_outputs;
  uint32_t enabled_ports = 0;
};

// `tcam_terms_taken` stands for filters that the configuration does not show.
Tables compile_tables(const SwitchConfig& config, const std::vector<std::string>& cabled_ports,
                      int tcam_terms_taken);

}  // namespace wiremul
