#include <fmt/core.h>

#include "soft_switch/netconf/rpc.h"

namespace wiremul {
namespace {

constexpr const char* kSoftModel = "wiremul-soft-qfx5100";

pugi::xml_node add_information(pugi::xml_node reply, const char* name, std::string_view schema) {
  pugi::xml_node information = reply.append_child(name);
  information.append_attribute("xmlns") =
      fmt::format("http://xml.juniper.net/junos/{}/junos-{}", kSoftJunosRelease, schema).c_str();
  return information;
}

void add_count(pugi::xml_node parent, const char* name, uint64_t count) {
  add_text(parent, name, std::to_string(count));
}

std::string required_argument(const RpcCall& call, const char* name) {
  if (auto text = request_argument(call.request, name)) return std::move(*text);
  throw RpcRefusal(RpcComplaint{.message = fmt::format("missing mandatory argument: {}", name),
                                .tag = "missing-element",
                                .bad_element = name});
}

void get_software_information(RpcCall& call) {
  pugi::xml_node engine =
      call.reply.append_child("multi-routing-engine-results").append_child("multi-routing-engine-item");
  add_text(engine, "re-name", kRoutingEngineName);
  const pugi::xml_node software = engine.append_child("software-information");
  add_text(software, "host-name", call.device.host_name);
  add_text(software, "product-model", kSoftModel);
  add_text(software, "product-name", kSoftModel);
  add_text(software, "junos-version", kSoftJunosRelease);
}

void report_counters(RpcCall& call, const std::optional<std::string>& only_filter,
                     const std::optional<std::string>& only_counter) {
  pugi::xml_node information = add_information(call.reply, "firewall-information", "filter");
  for (const auto& [filter_name, tallies] : call.device.hardware.read_counters(only_filter, only_counter)) {
    pugi::xml_node filter = information.append_child("filter-information");
    add_text(filter, "filter-name", filter_name);
    for (const auto& [name, tally] : tallies) {
      const pugi::xml_node counter = filter.append_child("counter");
      add_text(counter, "counter-name", name);
      add_count(counter, "packet-count", tally.frames);
      add_count(counter, "byte-count", tally.bytes);
    }
  }
}

void get_firewall_information(RpcCall& call) { report_counters(call, std::nullopt, std::nullopt); }

void get_firewall_filter_information(RpcCall& call) {
  report_counters(call, required_argument(call, "filtername"), std::nullopt);
}

void get_firewall_counter_information(RpcCall& call) {
  report_counters(call, required_argument(call, "filter"), required_argument(call, "countername"));
}

void clear_firewall_counters(RpcCall& call) {
  if (request_child(call.request, "counter")) {
    throw RpcRefusal(RpcComplaint{.message = "the soft switch clears only whole filters",
                                  .tag = "operation-not-supported"});
  }
  const std::string filter = required_argument(call, "filter");
  if (!call.device.hardware.clear_counters(filter)) {
    throw RpcRefusal(RpcComplaint{.message = fmt::format("filter {} not found", filter)});
  }
}

pugi::xml_node add_traffic(pugi::xml_node interface, const char* name, const PortStatus& port) {
  const pugi::xml_node statistics = interface.append_child(name);
  add_count(statistics, "input-bytes", port.input.bytes);
  add_count(statistics, "output-bytes", port.output.bytes);
  add_count(statistics, "input-packets", port.input.frames);
  add_count(statistics, "output-packets", port.output.frames);
  return statistics;
}

void add_error_counts(pugi::xml_node interface, const PortStatus& port) {
  const pugi::xml_node input = interface.append_child("input-error-list");
  add_count(input, "input-drops", port.input_drops);
  add_count(input, "input-discards", 0);
  add_count(interface.append_child("output-error-list"), "output-drops", port.output_drops);
  const pugi::xml_node mac = add_traffic(interface, "ethernet-mac-statistics", port);
  add_count(mac, "input-crc-errors", 0);
  add_count(mac, "input-oversized-frames", port.oversized);
}

void get_interface_information(RpcCall& call) {
  std::vector<PortStatus> ports = call.device.hardware.ports();
  if (const auto name = request_argument(call.request, "interface-name")) {
    std::erase_if(ports, [&](const PortStatus& port) { return port.name != *name; });
    if (ports.empty()) throw RpcRefusal(RpcComplaint{.message = fmt::format("device {} not found", *name)});
  }
  pugi::xml_node information = add_information(call.reply, "interface-information", "interface");
  for (const PortStatus& port : ports) {
    const pugi::xml_node interface = information.append_child("physical-interface");
    add_text(interface, "name", port.name);
    add_text(interface, "admin-status", call.device.hardware.is_disabled(port.name) ? "down" : "up");
    add_text(interface, "oper-status", port.up ? "up" : "down");
    if (request_child(call.request, "terse")) continue;
    add_count(interface, "mtu", port.mtu);
    add_traffic(interface, "traffic-statistics", port);
    if (request_child(call.request, "extensive")) add_error_counts(interface, port);
  }
}

void get_vlan_information(RpcCall& call) {
  const SwitchConfig config = call.device.hardware.installed();
  pugi::xml_node information = add_information(call.reply, "l2ng-l2ald-vlan-instance-information", "l2al");
  std::map<std::string_view, pugi::xml_node> groups;
  for (const Vlan& vlan : config.vlans) {
    const pugi::xml_node group = groups[vlan.name] =
        information.append_child("l2ng-l2ald-vlan-instance-group");
    add_text(group, "l2ng-l2rtb-vlan-name", vlan.name);
    add_count(group, "l2ng-l2rtb-vlan-tag", vlan.id);
  }
  for (const SwitchPort& port : config.ports) {
    for (const std::string& vlan : port.vlans) {
      add_text(groups[vlan].append_child("l2ng-l2rtb-vlan-member"), "l2ng-l2rtb-vlan-member-interface",
               port.name + ".0");
    }
  }
}

}  // namespace

const RpcTable& operational_rpcs() {
  static const RpcTable table = {
      {"get-software-information", get_software_information},
      {"get-firewall-information", get_firewall_information},
      {"get-firewall-filter-information", get_firewall_filter_information},
      {"get-firewall-counter-information", get_firewall_counter_information},
      {"clear-firewall-counters", clear_firewall_counters},
      {"get-interface-information", get_interface_information},
      {"get-vlan-information", get_vlan_information},
  };
  return table;
}

}  // namespace wiremul
