#include "controller/topology/plan.h"

#include <algorithm>
#include <array>

#include "controller/topology/fabric.h"
#include "controller/topology/routes.h"
#include "shared/base/error.h"
#include "shared/wire/address.h"

namespace wiremul {
namespace {

FilterTerm counting_term(const std::string& name, MacPrefix destination) {
  return {.name = name, .destination = destination, .counter = name};
}

FilterTerm batch_term(uint32_t address) {
  return counting_term(batch_counter_name(address), batch_of(address));
}

// Nothing follows these, so the implicit discard stops foreign frames.
std::vector<FilterTerm> audit_terms(ReadoutKind readout) {
  if (readout == ReadoutKind::counters) return {batch_term(kFilterCounterBase)};
  std::vector<FilterTerm> terms;
  terms.reserve(kTallyBatches + 1);
  for (uint32_t batch = 0; batch < kTallyBatches; ++batch) terms.push_back(batch_term(batch << 16));
  terms.push_back(batch_term(kFenceBase));
  return terms;
}

SwitchPort& port_named(SwitchConfig& config, const std::string& name) {
  const auto found = std::ranges::find(config.ports, name, &SwitchPort::name);
  return found != config.ports.end() ? *found : config.ports.emplace_back(SwitchPort{.name = name});
}

std::string mirror_to(SwitchConfig& config, const std::string& port) {
  const auto found = std::ranges::find(config.mirrors, port, &Mirror::output_port);
  if (found != config.mirrors.end()) return found->name;
  config.mirrors.push_back({fmt::format("wiremul-mirror-{}", config.mirrors.size()), port});
  return config.mirrors.back().name;
}

// A bank's filter stays empty here: its size depends on what all the others leave.
void configure_hop(SwitchConfig& config, Hop& hop, uint16_t vlan_id, bool home, ReadoutKind readout) {
  const bool bank = home && readout == ReadoutKind::counters;
  hop.filter = fmt::format("wiremul-{}-{}", bank ? "bank" : "audit", vlan_id);
  Filter filter{.name = hop.filter};
  if (!bank) filter.terms = audit_terms(readout);
  const Vlan vlan{fmt::format("wiremul-{}", vlan_id), vlan_id, hop.filter};
  port_named(config, hop.in_port).vlans.push_back(vlan.name);
  if (home && readout == ReadoutKind::mirror) {
    // The out port stays out of the VLAN, or each frame would also be flooded to it.
    const std::string mirror = mirror_to(config, hop.out_port);
    for (FilterTerm& term : filter.terms) term.mirror = mirror;
  } else if (!hop.out_port.empty()) {
    port_named(config, hop.out_port).vlans.push_back(vlan.name);
  }
  config.filters.push_back(std::move(filter));
  config.vlans.push_back(vlan);
}

// Junos refuses a trunk with no member. No two ports share an idle VLAN, so none can make a loop.
void add_idle_vlans(const Config& config, NetworkPlan& plan) {
  size_t vlans = plan.routes.size();
  for (SwitchConfig& one : plan.switches) {
    for (const Mirror& mirror : one.mirrors) {
      SwitchPort& port = port_named(one, mirror.output_port);
      if (!port.vlans.empty()) continue;
      const uint16_t id = vlan_id_at(config, vlans++);
      one.vlans.push_back({fmt::format("wiremul-idle-{}", id), id});
      port.vlans.push_back(one.vlans.back().name);
    }
  }
}

void check_budget(const Config& config, size_t switch_index, int needed) {
  if (needed <= config.network.tcam_terms) return;
  throw InputError("switch {} needs {} TCAM terms, but network.tcam_terms is {}; raise it{}",
                   config.switches[switch_index].name, needed, config.network.tcam_terms,
                   config.network.vlans_per_switch > 1 ? ", or lower network.vlans_per_switch" : "");
}

// A read costs time for every counter of its filter, used or not, so a small job needs a small bank.
// Two banks take fixed shares of the budget, and the third whatever is free.
std::array<int, kBanks> bank_sizes(int budget, int free_terms) {
  const int small = std::max(1, budget / 128);
  const int medium = std::clamp(budget * 3 / 10, 1, free_terms - small - 1);
  std::array sizes{small, medium, free_terms - small - medium};
  std::ranges::sort(sizes);
  return sizes;
}

void add_output_terms(Filter& bank, uint32_t counters) {
  for (uint32_t index = 0; index < counters; ++index) {
    bank.terms.push_back(
        counting_term(output_counter_name(index), {destination_of(kFilterCounterBase + index)}));
  }
}

void fill_banks(const Config& config, size_t switch_index, NetworkPlan& plan) {
  SwitchConfig& one = plan.switches[switch_index];
  const int taken = tcam_terms_of(one);
  check_budget(config, switch_index, taken + kBanks);
  size_t route_index = switch_index * kBanks;
  for (const int size : bank_sizes(config.network.tcam_terms, config.network.tcam_terms - taken)) {
    Route& route = plan.routes[route_index++];
    route.counters = size;
    Filter& bank = *std::ranges::find(one.filters, route.hops[route.home].filter, &Filter::name);
    add_output_terms(bank, route.counters);
  }
}

// The program on the first nic's switch takes the frames, and answers on the same port. It needs no filter.
NetworkPlan plan_registers(const Config& config) {
  const PortOnSwitch port = Fabric(config).port_of_nic(0);
  const SwitchEntry& entry = config.switches[port.switch_index];
  if (entry.kind == SwitchKind::junos ||
      (entry.kind == SwitchKind::soft && config.soft_switch.profile == Profile::qfx5100)) {
    throw InputError(
        "the register encoding needs a switch that adds a frame's payload into registers, and {} has a "
        "QFX5100's filters, which can only count frames and bytes; use --encoding length, or the p4 profile, "
        "or name a P4 switch as unmanaged",
        entry.name);
  }
  if (config.pipeline.readout != ReadoutKind::forward) {
    throw InputError(
        "the register encoding returns its sums in frames, and has no {} readout; use --readout forward",
        name_of(config.pipeline.readout));
  }
  const Route route{.vlan = vlan_id_at(config, 0),
                    .tx_nic = 0,
                    .rx_nic = 0,
                    .hops = {{port.switch_index, port.port, port.port}},
                    .home = 0};
  return {{route}, std::vector<SwitchConfig>(config.switches.size())};
}

}  // namespace

NetworkPlan plan_network(const Config& config) {
  if (config.pipeline.encoding == EncodingKind::registers) return plan_registers(config);
  const ReadoutKind readout = config.pipeline.readout;
  NetworkPlan plan{lay_routes(config), std::vector<SwitchConfig>(config.switches.size())};
  for (Route& route : plan.routes) {
    for (size_t position = 0; position < route.hops.size(); ++position) {
      Hop& hop = route.hops[position];
      if (config.switches[hop.switch_index].kind == SwitchKind::unmanaged) continue;
      configure_hop(plan.switches[hop.switch_index], hop, route.vlan, position == route.home, readout);
    }
  }
  add_idle_vlans(config, plan);
  for (size_t index = 0; index < plan.switches.size(); ++index) {
    if (readout == ReadoutKind::counters) fill_banks(config, index, plan);
    check_budget(config, index, tcam_terms_of(plan.switches[index]));
  }
  return plan;
}

NetworkPlan plan_weighted_network(const Config& config, std::vector<FilterTerm> weights) {
  const std::vector<Route> routes = lay_routes(config);
  Route route = *std::ranges::min_element(
      routes, {}, [](const Route& one) { return std::pair(one.hops.size(), one.tx_nic); });
  route.counters = kTermsAroundWeights - 1;
  NetworkPlan plan{.switches = std::vector<SwitchConfig>(config.switches.size())};
  Hop& hop = route.hops.front();
  SwitchConfig& holder = plan.switches[hop.switch_index];
  configure_hop(holder, hop, route.vlan, true, ReadoutKind::counters);
  holder.filters.front().terms = std::move(weights);
  // Last, so that the first probes notice a filter that was cut short.
  add_output_terms(holder.filters.front(), route.counters);
  check_budget(config, hop.switch_index, tcam_terms_of(holder));
  plan.routes.push_back(std::move(route));
  return plan;
}

// Junos sorts counters as strings, so the digits have a fixed width.
std::string output_counter_name(uint32_t index) { return fmt::format("wiremul-{:04}", index); }

std::string batch_counter_name(uint32_t address) {
  return fmt::format("wiremul-batch-{:02x}", address >> 16);
}

int tcam_terms_of(const SwitchConfig& config) {
  size_t terms = 0;
  for (const Filter& filter : config.filters) terms += filter.terms.size() + 1;
  return static_cast<int>(terms);
}

}  // namespace wiremul
