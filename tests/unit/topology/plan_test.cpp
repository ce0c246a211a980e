#include "controller/topology/plan.h"

#include <gmock/gmock.h>

#include <map>

#include "shared/base/error.h"
#include "tests/unit/topology/labs.h"

namespace wiremul {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr const char* kParallel = "network.arrangement=parallel";
constexpr const char* kMirror = "pipeline.readout=mirror";
constexpr const char* kCounters = "pipeline.readout=counters";

template <class Field>
std::vector<Field> of_routes(const Config& config, Field Route::*field) {
  std::vector<Field> values;
  for (const Route& route : plan_network(config).routes) values.push_back(route.*field);
  return values;
}

std::string refusal_of(const Config& config) {
  try {
    plan_network(config);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Plan, OneSwitchHasOneRouteAndTenTerms) {
  const NetworkPlan plan = plan_network(example_lab("one-switch", {}));
  ASSERT_EQ(plan.routes.size(), 1u);
  EXPECT_EQ(plan.routes[0].vlan, 3900);
  EXPECT_THAT(plan.routes[0].hops,
              ElementsAre(testing::FieldsAre(0u, "et-0/0/96", "et-0/0/97", "wiremul-audit-3900")));
  EXPECT_EQ(tcam_terms_of(plan.switches[0]), 10);
}

TEST(Plan, SnakeEntersAtTheFirstNicAndSharesTheTrunks) {
  const NetworkPlan plan = plan_network(example_lab("paper-lab", {}));
  ASSERT_EQ(plan.routes.size(), 12u);
  std::map<std::string, int> routes_on;
  for (size_t index = 0; index < plan.routes.size(); ++index) {
    const Route& route = plan.routes[index];
    EXPECT_EQ(route.vlan, 3900 + index);
    EXPECT_EQ(route.tx_nic, 0u);
    EXPECT_EQ(route.hops[route.home].switch_index, index / 6);
    ++routes_on[route.hops[0].out_port];
  }
  EXPECT_THAT(routes_on, ElementsAre(Pair("et-0/0/100", 6), Pair("et-0/0/101", 6)));
  EXPECT_EQ(plan_network(example_lab("paper-lab", {"network.vlans_per_switch=2"})).routes.size(), 4u);
}

TEST(Plan, ParallelEntersAtTheNearestNic) {
  EXPECT_THAT(of_routes(example_lab("paper-lab", {kParallel}), &Route::tx_nic), ElementsAre(0, 1));
  const Config pairs = cabled_lab(2, {0, 0, 1, 1}, {}, {kParallel, kMirror});
  EXPECT_THAT(of_routes(pairs, &Route::tx_nic), ElementsAre(0, 2));
  EXPECT_THAT(of_routes(pairs, &Route::rx_nic), ElementsAre(1u, 3u));
}

TEST(Plan, BanksFillWhatTransitFiltersLeave) {
  EXPECT_THAT(of_routes(example_lab("paper-lab", {kCounters, kParallel}), &Route::counters),
              ElementsAre(10, 384, 883, 10, 384, 883));
  EXPECT_THAT(of_routes(example_lab("paper-lab", {kCounters}), &Route::counters),
              ElementsAre(10, 384, 877, 10, 384, 883));
  EXPECT_THAT(of_routes(cabled_lab(1, {0}, {}, {kCounters, "network.tcam_terms=6"}), &Route::counters),
              ElementsAre(1, 1, 1));
}

TEST(Plan, OnlyAPortWithNoRouteGetsAnIdleVlan) {
  EXPECT_THAT(plan_network(example_lab("one-switch", {kMirror})).switches[0].ports.at(1).vlans,
              ElementsAre("wiremul-idle-3901"));
  for (const SwitchConfig& one : plan_network(example_lab("paper-lab", {kMirror})).switches) {
    EXPECT_EQ(one.vlans.size(), 12u);
  }
}

TEST(Plan, AnUnmanagedSwitchOnlyForwards) {
  Config config = cabled_lab(2, {0, 1}, {{0, 1}}, {});
  config.switches[1].kind = SwitchKind::unmanaged;
  const NetworkPlan plan = plan_network(config);
  EXPECT_EQ(plan.switches[1], SwitchConfig{});
  EXPECT_NE(plan.routes[0].hops[0].filter, "");
  EXPECT_EQ(plan.routes[0].hops[1].filter, "");
  for (const ReadoutKind readout : {ReadoutKind::mirror, ReadoutKind::counters}) {
    config.pipeline.readout = readout;
    EXPECT_THAT(refusal_of(config), HasSubstr("sw1 is unmanaged; use the forward readout"));
  }
}

TEST(Plan, NamesWhyCablingCannotServe) {
  EXPECT_THAT(refusal_of(cabled_lab(1, {0}, {}, {})), HasSubstr("[[nic]], or use the counters readout"));
  EXPECT_THAT(refusal_of(cabled_lab(2, {0, 0}, {}, {})), HasSubstr("no nic reaches switch sw1"));
  EXPECT_THAT(refusal_of(cabled_lab(2, {0, 0, 1, 1}, {}, {})), HasSubstr("one chain"));
  EXPECT_THAT(refusal_of(cabled_lab(3, {0, 2}, {{0, 1}, {1, 2}, {2, 0}}, {})), HasSubstr("one chain"));
  EXPECT_THAT(refusal_of(cabled_lab(4, {1, 2}, {{0, 1}, {0, 2}, {0, 3}}, {})), HasSubstr("one chain"));
  EXPECT_THAT(refusal_of(cabled_lab(2, {0, 0}, {{0, 1}, {0, 1}}, {})), HasSubstr("crossing a switch twice"));
  EXPECT_THAT(refusal_of(cabled_lab(2, {0, 1}, {{0, 1}}, {kParallel, kMirror})),
              HasSubstr("add a second cable"));
}

TEST(Plan, NamesTheLimitThatItPasses) {
  EXPECT_THAT(refusal_of(example_lab("paper-lab", {"network.tcam_terms=119"})),
              HasSubstr("sw1 needs 120 TCAM terms"));
  EXPECT_THAT(refusal_of(example_lab("paper-lab", {kCounters, "network.tcam_terms=11"})),
              HasSubstr("sw1 needs 12 TCAM terms"));
  EXPECT_EQ(refusal_of(example_lab("paper-lab", {"network.first_vlan=4083"})), "accepted");
  EXPECT_THAT(refusal_of(example_lab("paper-lab", {"network.first_vlan=4084"})), HasSubstr("past 4094"));
  EXPECT_THAT(refusal_of(example_lab("one-switch", {kMirror, "network.first_vlan=4094"})),
              HasSubstr("past 4094"));
}

}  // namespace
}  // namespace wiremul
