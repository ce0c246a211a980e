// Sends frames through the planned switch configurations, knowing only how a switch floods and mirrors.
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>

#include "controller/topology/plan.h"
#include "shared/base/error.h"
#include "shared/wire/address.h"
#include "tests/unit/topology/labs.h"

namespace wiremul {
namespace {

using testing::IsEmpty;
using testing::StartsWith;
using Names = std::vector<std::string>;

// One frame's journey.
class Flood {
 public:
  Flood(const Config& config, const NetworkPlan& plan, const Route& route, Mac destination)
      : config_(config), plan_(plan), vlan_(route.vlan), destination_(destination) {
    leave({config.nics[route.tx_nic].name});
  }

  Names nics;      // That received it.
  Names counters;  // That counted it, as switch/filter/counter.

 private:
  void leave(const CableEnd& end) {
    ASSERT_LT(++cables_crossed_, 100) << "a loop";
    for (const Cable& cable : config_.cables) {
      if (cable.from == end) enter(cable.to);
      if (cable.to == end) enter(cable.from);
    }
  }

  void enter(const CableEnd& end) {
    if (end.port.empty()) return nics.push_back(end.device);
    const auto entry = std::ranges::find(config_.switches, end.device, &SwitchEntry::name);
    const SwitchConfig& one = plan_.switches.at(entry - config_.switches.begin());
    const auto vlan = std::ranges::find(one.vlans, vlan_, &Vlan::id);
    ASSERT_NE(vlan, one.vlans.end());
    Names members;
    for (const SwitchPort& port : one.ports) {
      if (std::ranges::count(port.vlans, vlan->name) != 0) members.push_back(port.name);
    }
    ASSERT_EQ(std::erase(members, end.port), 1u);
    const auto filter = std::ranges::find(one.filters, vlan->input_filter, &Filter::name);
    ASSERT_NE(filter, one.filters.end());
    const auto term = std::ranges::find_if(filter->terms, [&](const FilterTerm& candidate) {
      return !candidate.destination || candidate.destination->contains(destination_);
    });
    if (term == filter->terms.end()) return;
    counters.push_back(fmt::format("{}/{}/{}", end.device, filter->name, term->counter));
    for (const Mirror& mirror : one.mirrors) {
      EXPECT_NE(mirror.output_port, end.port) << "a filter's input is a mirror's output";
      if (mirror.name == term->mirror) leave({end.device, mirror.output_port});
    }
    if (term->discard) return;
    for (const std::string& port : members) leave({end.device, port});
  }

  const Config& config_;
  const NetworkPlan& plan_;
  uint16_t vlan_;
  Mac destination_;
  int cables_crossed_ = 0;
};

void expect_delivery(const Config& config, const NetworkPlan& plan, const Route& route, uint32_t address) {
  Names counters;
  for (const Hop& hop : route.hops) {
    const bool bank = route.counters != 0 && &hop == &route.hops[route.home];
    counters.push_back(
        fmt::format("{}/{}/{}", config.switches[hop.switch_index].name, hop.filter,
                    bank ? output_counter_name(address - kFilterCounterBase) : batch_counter_name(address)));
  }
  const Flood flood(config, plan, route, destination_of(address));
  EXPECT_EQ(flood.nics, route.rx_nic ? Names{config.nics[*route.rx_nic].name} : Names{});
  EXPECT_EQ(flood.counters, counters);
}

void expect_committable(const Config& config, const SwitchConfig& one) {
  EXPECT_LE(tcam_terms_of(one), config.network.tcam_terms);
  if (config.pipeline.readout == ReadoutKind::counters) {
    EXPECT_EQ(tcam_terms_of(one), config.network.tcam_terms);
  }
  EXPECT_LE(one.mirrors.size(), 2u);
  for (const Mirror& mirror : one.mirrors) {
    EXPECT_THAT(mirror.name, StartsWith("wiremul-"));
    EXPECT_EQ(std::ranges::count(one.ports, mirror.output_port, &SwitchPort::name), 1);
  }
  for (const Filter& filter : one.filters) EXPECT_THAT(filter.name, StartsWith("wiremul-"));
  for (const Vlan& vlan : one.vlans) {
    EXPECT_THAT(vlan.name, StartsWith("wiremul-"));
    EXPECT_EQ(std::ranges::count(one.vlans, vlan.id, &Vlan::id), 1);
  }
  for (const SwitchPort& port : one.ports) EXPECT_TRUE(port.trunk && !port.vlans.empty());
}

void expect_sound(const Config& config, const NetworkPlan& plan) {
  std::set<size_t> homes;
  for (const Route& route : plan.routes) {
    homes.insert(route.hops[route.home].switch_index);
    if (config.pipeline.readout == ReadoutKind::counters) {
      EXPECT_FALSE(route.rx_nic);
      expect_delivery(config, plan, route, kFilterCounterBase);
      expect_delivery(config, plan, route, kFilterCounterBase + route.counters - 1);
    } else {
      EXPECT_NE(route.rx_nic.value_or(route.tx_nic), route.tx_nic);
      for (uint32_t slot = 1; slot <= kSlots; slot += 7) {
        expect_delivery(config, plan, route, slot * kSlotCounters - 1);
      }
      expect_delivery(config, plan, route, kFenceBase + kMaxLanes - 1);
    }
    const Flood foreign(config, plan, route, Mac{0xffff'ffff'ffff});
    EXPECT_THAT(foreign.nics, IsEmpty());
    EXPECT_THAT(foreign.counters, IsEmpty());
  }
  EXPECT_EQ(homes.size(), config.switches.size());
  for (const SwitchConfig& one : plan.switches) expect_committable(config, one);
}

std::vector<Names> every_readout_and_arrangement() {
  std::vector<Names> settings;
  for (const std::string readout : {"forward", "mirror", "counters"}) {
    for (const std::string arrangement : {"snake", "parallel"}) {
      settings.push_back({"pipeline.readout=" + readout, "network.arrangement=" + arrangement});
    }
  }
  return settings;
}

TEST(Flooding, ExamplesAndCommonLabsServeEveryReadoutAndArrangement) {
  for (const Names& settings : every_readout_and_arrangement()) {
    SCOPED_TRACE(testing::PrintToString(settings));
    for (const Config& config :
         {load_config(std::nullopt, settings), example_lab("one-switch", settings),
          example_lab("paper-lab", settings), cabled_lab(2, {0, 1}, {5, {0, 1}}, settings),
          cabled_lab(4, {3, 0}, {{0, 1}, {1, 0}, {1, 2}, {1, 2}, {2, 3}, {2, 3}}, settings)}) {
      expect_sound(config, plan_network(config));
    }
  }
}

TEST(Flooding, AnyCablingIsRefusedOrDeliversEachFrameOnce) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (const Names& settings : every_readout_and_arrangement()) {
    int planned = 0;
    for (int trial = 0; trial < 300; ++trial) {
      SCOPED_TRACE(testing::PrintToString(settings) + std::to_string(trial));
      const int switches = 1 + below(kMaxSwitches);
      std::vector<int> nics(1 + below(kMaxNics));
      for (int& nic : nics) nic = below(switches);
      std::vector<std::pair<int, int>> trunks(switches == 1 ? 0 : below(8));
      for (auto& [one, other] : trunks) {
        one = below(switches);
        other = (one + 1 + below(switches - 1)) % switches;
      }
      Config config = cabled_lab(switches, nics, trunks, settings);
      config.network.tcam_terms = 1 + below(500);
      config.network.vlans_per_switch = below(4);
      try {
        expect_sound(config, plan_network(config));
        planned += switches > 1;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("; "));
      }
    }
    EXPECT_GT(planned, 20);
  }
}

}  // namespace
}  // namespace wiremul
