#include "controller/junos/statements.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "shared/netconf/read_config.h"

namespace wiremul {
namespace {

// What describes a port's link and gives it no job. Anything unknown counts as a job.
constexpr auto kLinkSettings = std::to_array<std::string_view>({
    "apply-groups",
    "apply-groups-except",
    "damping",
    "description",
    "disable",
    "enable",
    "ether-options",
    "gigether-options",
    "hold-time",
    "link-mode",
    "mtu",
    "no-traps",
    "optics-options",
    "speed",
    "traps",
});

}  // namespace

bool begins(const Words& command, std::string_view pattern) {
  for (const std::string& word : command) {
    const size_t end = pattern.find(' ');
    const std::string_view expected = pattern.substr(0, end);
    if (expected != "*" && expected != word) return false;
    if (end == std::string_view::npos) return true;
    pattern.remove_prefix(end + 1);
  }
  return false;
}

std::string port_of_interface(std::string_view interface) {
  return std::string(interface.substr(0, interface.find_first_of(".*")));
}

bool is_storm_control(const Words& command) {
  return begins(command, "set interfaces * unit 0 family ethernet-switching storm-control *");
}

bool is_use_of_port(const Words& command) {
  if (command.size() < 4) return false;
  return std::ranges::count(kLinkSettings, command[3]) == 0 || begins(command, "* interfaces * * 802.3ad");
}

std::optional<std::string> obstacle_in(const Words& command, const SwitchPort& port) {
  if (command[0] != "set") return "has inactive or protected configuration";
  if (begins(command, "set interfaces * * 802.3ad")) return "belongs to an aggregated Ethernet link";
  if (begins(command, "set interfaces * * loopback")) return "is in loopback, which makes a loop";
  if (begins(command, "set interfaces * disable") || begins(command, "set interfaces * unit 0 disable")) {
    return "is disabled";
  }
  if (begins(command, "set interfaces * mtu *")) {
    const int needed = std::max(port.mtu, kDefaultMtu);
    if (!read_number(command[4], 0, needed - 1)) return std::nullopt;
    return fmt::format("has an MTU of {}, but our frames need {}", command[4], needed);
  }
  if (is_use_of_port(command)) return "is in use";
  return std::nullopt;
}

}  // namespace wiremul
