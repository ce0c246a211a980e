// From the set form of a Junos configuration to what it makes the switch do.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/netconf/set_commands.h"
#include "shared/wire/switch_config.h"

namespace wiremul {

// Something for which Junos refuses a commit.
struct ConfigFault {
  std::string path;  // Such as "[edit vlans blue]".
  std::string message;
};

struct ConfigReading {
  SwitchConfig config;  // Without the parts that have faults.
  std::vector<ConfigFault> faults;
};

// Reads `set` and `deactivate` commands as a switch lists them, and skips what SwitchConfig cannot hold,
// such as groups and interface ranges. Objects keep the order of their first mention.
// - A port's VLANs are names, also where the text has ids, ranges or `all`.
// - A term with several addresses becomes one entry for each combination, all with the term's name.
// - `from vlan` is ignored, as on a QFX5100. A term with any other condition than the two addresses takes
//   its entries, but matches no frame.
ConfigReading read_config(std::span<const Words> commands);

struct IdRange {
  int first;
  int last;
};

// A whole decimal number from `lowest` to `highest`.
std::optional<int> read_number(std::string_view word, int lowest, int highest);
// VLAN ids: 100, or 100-199.
std::optional<IdRange> read_id_range(std::string_view word);
// 02:77:6d:00:00:00/40, or an address alone.
std::optional<MacPrefix> read_mac_prefix(std::string_view word);

}  // namespace wiremul
