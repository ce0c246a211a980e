#include "controller/junos/safety.h"

#include <algorithm>
#include <set>

#include "controller/junos/render.h"
#include "shared/netconf/read_config.h"

namespace wiremul {
namespace {

constexpr std::string_view kInheritedCure =
    "take the port out of its interface-range or group, which a take-over does not edit, or name another "
    "port";

const SwitchPort* find_port(const SwitchConfig& wanted, const std::string& name) {
  const auto port = std::ranges::find(wanted.ports, name, &SwitchPort::name);
  return port == wanted.ports.end() ? nullptr : &*port;
}

bool carries(const SwitchPort* port, const std::string& vlan) {
  return port != nullptr && std::ranges::count(port->vlans, vlan) > 0;
}

// One of our VLANs that `word` stands for, as a name, an id, a range or `all`.
const Vlan* vlan_meant_by(const std::string& word, const SwitchConfig& wanted) {
  const auto range = read_id_range(word);
  const auto vlan = std::ranges::find_if(wanted.vlans, [&](const Vlan& one) {
    return word == "all" || word == one.name || (range && range->first <= one.id && one.id <= range->last);
  });
  return vlan == wanted.vlans.end() ? nullptr : &*vlan;
}

// Whether the command's last word is the value of one of `keywords`.
bool sets_one_of(const Words& command, std::initializer_list<std::string_view> keywords) {
  return command.size() > 2 && std::ranges::count(keywords, command[command.size() - 2]) > 0;
}

void check_vlan_id(const Words& command, const SwitchConfig& wanted) {
  if (!sets_one_of(command, {"vlan-id", "vlan-id-list", "vlan-range", "native-vlan-id"})) return;
  if (!begins(command, "set vlans") && !begins(command, "set interfaces") &&
      !begins(command, "set routing-instances")) {
    return;
  }
  const Vlan* vlan = vlan_meant_by(command.back(), wanted);
  if (vlan == nullptr || command[2] == vlan->name) return;
  throw RunError("VLAN id {} is in use (`{}`); set network.first_vlan to the start of a free range", vlan->id,
                 join_words(command));
}

void check_other_port(const Words& command, const SwitchConfig& wanted) {
  if (!sets_one_of(command, {"members"})) return;
  const Vlan* vlan = vlan_meant_by(command.back(), wanted);
  if (vlan == nullptr) return;
  throw RunError(
      "our frames would flood out of {}, which the cabling does not name, as it is a member of VLAN {} "
      "(`{}`, perhaps inherited); list only the VLANs that it needs{}",
      command[2], vlan->id, join_words(command),
      read_id_range(command.back()) ? ", or move network.first_vlan" : "");
}

void check_our_port(const Words& command, const SwitchPort& port, const std::set<std::string>& shutting) {
  if (is_storm_control(command)) {
    if (!shutting.contains(command[8])) return;
    throw RunError(
        "storm control profile {} would shut port {} down, since our frames flood; remove the profile from "
        "that port, or action-shutdown from the profile",
        command[8], port.name);
  }
  if (const auto obstacle = obstacle_in(command, port)) {
    throw RunError("port {} {} by inheritance (`{}`); {}", port.name, *obstacle, join_words(command),
                   kInheritedCure);
  }
}

// VLANs, routing instances, circuits and mirrors can claim a port or copy a VLAN from their own side.
void check_reference(const Words& command, const SwitchConfig& wanted) {
  const bool mirrors = begins(command, "set forwarding-options analyzer") ||
                       begins(command, "set forwarding-options port-mirroring");
  if (begins(command, "set forwarding-options port-mirroring instance *") && is_our_name(command[4])) return;
  if (begins(command, "set vlans * *") && is_our_name(command[2])) {
    if (command[3] != "interface" && command[3] != "l3-interface" && command[3] != "vxlan") return;
    throw RunError("our frames would flood beyond our ports (`{}`, inherited); keep that group off VLAN {}",
                   join_words(command), command[2]);
  }
  if (!mirrors && !begins(command, "set vlans") && !begins(command, "set routing-instances") &&
      !begins(command, "set protocols l2circuit") && !begins(command, "set protocols connections")) {
    return;
  }
  for (size_t i = 2; i < command.size(); ++i) {
    const bool interface = command[i - 1] == "interface";
    if (interface && find_port(wanted, port_of_interface(command[i])) != nullptr) {
      throw RunError("port {} is in use (`{}`); delete that, or name another port",
                     port_of_interface(command[i]), join_words(command));
    }
    const bool our_vlan = command[i - 1] == "vlan" && vlan_meant_by(command[i], wanted) != nullptr;
    if (mirrors && (our_vlan || (interface && command[i] == "all"))) {
      throw RunError("our frames would be copied to someone else's mirror (`{}`); delete or narrow that",
                     join_words(command));
    }
  }
}

}  // namespace

void check_nothing_is_inherited(const Commands& own, const Commands& inherited,
                                std::span<const std::string> new_ports) {
  for (const Words& command : inherited) {
    if (!begins(command, "set interfaces * unit") || is_storm_control(command)) continue;
    if (std::ranges::count(new_ports, command[2]) == 0 || std::ranges::count(own, command) > 0) continue;
    throw RunError("port {} is in use by inheritance (`{}`); {}", command[2], join_words(command),
                   kInheritedCure);
  }
}

void check_configuration(const Commands& effective, const SwitchConfig& wanted) {
  const Commands ours = commands_of({.ports = wanted.ports});
  std::set<std::string> shutting;
  for (const Words& command : effective) {
    if (begins(command, "set forwarding-options storm-control-profiles * action-shutdown")) {
      shutting.insert(command[3]);
    }
    check_vlan_id(command, wanted);
  }
  for (const Words& command : effective) {
    if (!begins(command, "set interfaces *")) {
      check_reference(command, wanted);
    } else if (const SwitchPort* port = find_port(wanted, command[2]); port == nullptr) {
      check_other_port(command, wanted);
    } else if (std::ranges::none_of(ours, [&](const Words& our) {
                 return std::ranges::mismatch(command, our).in1 == command.end();
               })) {
      check_our_port(command, *port, shutting);
    }
  }
}

void check_members(const VlanMembers& actual, const SwitchConfig& wanted) {
  for (const Vlan& vlan : wanted.vlans) {
    const auto members = actual.find(vlan.name);
    if (members == actual.end()) continue;  // A new VLAN takes a moment to show.
    for (const std::string& port : members->second) {
      if (carries(find_port(wanted, port), vlan.name)) continue;
      throw RunError(
          "our frames would flood out of {}, which the cabling does not name, as `show vlans` has it in VLAN "
          "{}; take it out",
          port, vlan.id);
    }
  }
}

void check_no_cable_loop(std::span<const Neighbour> neighbours, const std::string& host_name,
                         const SwitchConfig& wanted) {
  for (const Vlan& vlan : wanted.vlans) {
    const Neighbour* first = nullptr;
    for (const Neighbour& neighbour : neighbours) {
      const bool itself =
          neighbour.system_name == host_name || neighbour.system_name.starts_with(host_name + ".");
      if (!itself || !carries(find_port(wanted, neighbour.port), vlan.name)) continue;
      // Two other switches may have this one's name, but then they differ in chassis.
      if (first != nullptr && first->port != neighbour.port && first->chassis == neighbour.chassis) {
        throw RunError(
            "LLDP shows a cable between {} and {}, which makes a loop in VLAN {}; check the cabling",
            first->port, neighbour.port, vlan.id);
      }
      first = &neighbour;
    }
  }
}

}  // namespace wiremul
