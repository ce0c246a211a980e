#include "controller/launch/placement.h"

#include <gmock/gmock.h>
#include <hwloc.h>

#include "shared/base/error.h"
#include "shared/base/handle.h"

namespace wiremul {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// Numbered as Linux does: each core's first thread, then each core's second.
constexpr const char* kDesktop = "pack:1 core:4 pu:2(indexes=2*4:1*2)";
constexpr const char* kServer = "pack:2 numa:1 core:8 pu:2(indexes=2*16:1*2)";
constexpr const char* kOneCpu = "pack:1 core:1 pu:1";

class SyntheticHost {
 public:
  explicit SyntheticHost(const char* description, const char* cpuset = "0-1023") {
    hwloc_topology_init(&cpus.topology);
    owner_.reset(cpus.topology);
    EXPECT_EQ(hwloc_topology_set_synthetic(cpus.topology, description), 0);
    hwloc_topology_load(cpus.topology);
    const Handle<hwloc_bitmap_s, hwloc_bitmap_free> allowed(hwloc_bitmap_alloc());
    hwloc_bitmap_list_sscanf(allowed.get(), cpuset);
    hwloc_topology_restrict(cpus.topology, allowed.get(), 0);
    for (int cpu = 0; cpu < 32; ++cpu) cpus.affinity.insert(cpu);
  }

  void isolate(const std::set<int>& isolated) {
    cpus.isolated = isolated;
    for (const int cpu : isolated) cpus.affinity.erase(cpu);
  }
  Placement soft(const std::vector<std::string>& settings = {}) const {
    return place_stages(cpus, {load_config({}, settings), true, 1, {}});
  }
  Placement nic(const std::vector<std::string>& settings = {}, std::optional<int> node = {},
                int rx_ports = 1) const {
    return place_stages(cpus, {load_config({}, settings), false, rx_ports, node});
  }

  HostCpus cpus{};

 private:
  Handle<hwloc_topology, hwloc_topology_destroy> owner_;
};

// RX counters, TX workers, planners and the controller.
std::vector<int> in_order(const Placement& placement) {
  std::vector<int> all;
  for (const auto& role :
       {placement.rx_counters, placement.tx_workers, placement.planners, placement.controller}) {
    all.insert(all.end(), role.begin(), role.end());
  }
  return all;
}

TEST(Placement, GivesEachRoleACoreOfTheDesktop) {
  const Placement placement = SyntheticHost(kDesktop).nic();
  EXPECT_THAT(in_order(placement), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(placement.soft_switch, IsEmpty());
  EXPECT_EQ(placement.cores, 4);
}

TEST(Placement, SharesACoreRatherThanUseASibling) {
  EXPECT_THAT(in_order(SyntheticHost(kDesktop).nic({"pipeline.lanes=2"})), ElementsAre(1, 2, 3, 2, 3, 0));
}

TEST(Placement, KeepsASoftLaneOnOneCore) {
  const Placement placement = SyntheticHost(kDesktop).soft();
  EXPECT_THAT(placement.planners, ElementsAre(1, 2, 3, 0));
  EXPECT_EQ(placement.tx_workers, placement.planners);
  EXPECT_EQ(placement.soft_switch, placement.planners);
  EXPECT_EQ(placement.rx_counters, placement.planners);
  EXPECT_THAT(placement.controller, ElementsAre(4, 5, 6, 7));
}

TEST(Placement, SpreadsASoftLaneOnRequest) {
  const SyntheticHost desktop(kDesktop);
  const Placement halves = desktop.soft({"placement.layout=planner_apart"});
  EXPECT_THAT(halves.tx_workers, ElementsAre(1, 3));
  EXPECT_THAT(halves.rx_counters, ElementsAre(1, 3));
  EXPECT_THAT(halves.planners, ElementsAre(2, 0));
  const Placement apart = desktop.soft({"placement.layout=apart"});
  EXPECT_THAT(in_order(apart), ElementsAre(3, 1, 0, 4, 5, 6, 7));
  EXPECT_THAT(apart.soft_switch, ElementsAre(2));
}

TEST(Placement, StaysOnTheSocketOfTheNic) {
  EXPECT_THAT(in_order(SyntheticHost(kServer).nic({}, 1)), ElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
  EXPECT_THAT(in_order(SyntheticHost(kServer).nic({}, 0)), ElementsAre(1, 2, 3, 4, 5, 6, 7, 0));
}

TEST(Placement, PrefersAFarCoreToANearSibling) {
  const Placement placement = SyntheticHost(kServer).nic({"pipeline.lanes=4"}, 1);
  EXPECT_THAT(placement.planners, ElementsAre(13, 14, 15, 1));
}

TEST(Placement, PrefersIsolatedCpusNearTheNic) {
  SyntheticHost server(kServer);
  server.isolate({2, 14, 15, 29, 31});
  EXPECT_THAT(in_order(server.nic({"pipeline.lanes=1"}, 1)), ElementsAre(14, 15, 29, 8));
}

TEST(Placement, RespectsATasksetEvenBesideIsolatedCpus) {
  SyntheticHost server(kServer);
  server.isolate({14, 15});
  server.cpus.affinity = {2, 3, 18};
  EXPECT_THAT(server.soft().planners, ElementsAre(2, 3));
  server.cpus.affinity = {15};
  EXPECT_THAT(in_order(server.nic()), ElementsAre(15, 15, 15, 15));
}

TEST(Placement, RespectsACpusetFarFromTheNic) {
  SyntheticHost server(kServer, "4,5,22,23");
  server.cpus.isolated = {14};
  EXPECT_THAT(in_order(server.nic({}, 1)), ElementsAre(4, 5, 22, 23));
}

TEST(Placement, PutsEverythingOnTheOnlyCpu) {
  const SyntheticHost host(kOneCpu);
  EXPECT_THAT(in_order(host.soft()), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(in_order(host.nic({"pipeline.lanes=2"})), ElementsAre(0, 0, 0, 0, 0, 0));
  EXPECT_THAT(host.nic({}, {}, 0).rx_counters, IsEmpty());
}

TEST(Placement, TakesAListOfCpusInItsOrder) {
  EXPECT_THAT(SyntheticHost(kDesktop).soft({"pipeline.cpus=[4,0,2]"}).planners, ElementsAre(4, 0, 2));
}

TEST(Placement, PinsEveryRoleByHand) {
  const Placement placement = SyntheticHost(kServer).soft(
      {"placement.rx_counters=[9]", "placement.tx_workers=[1,2]", "placement.planners=[17,17]",
       "placement.controller=[0,16]", "placement.soft_switch=[5,6]"});
  EXPECT_THAT(in_order(placement), ElementsAre(9, 1, 2, 17, 17, 0, 16));
  EXPECT_THAT(placement.soft_switch, ElementsAre(5, 6));
}

TEST(Placement, ArrangesOtherRolesAroundPinnedOnes) {
  const SyntheticHost desktop(kDesktop);
  EXPECT_THAT(in_order(desktop.nic({"placement.planners=[5]"})), ElementsAre(2, 3, 5, 0));
  EXPECT_THAT(in_order(desktop.soft({"placement.soft_switch=[6]"})), ElementsAre(6, 6, 6, 1));
  EXPECT_THAT(desktop.soft({"placement.controller=[1]"}).planners, ElementsAre(2, 3, 0));
}

TEST(Placement, RefusesPinsThatCannotHold) {
  const SyntheticHost desktop(kDesktop, "0-2");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"placement.planners=[3]"}, "placement.planners names CPU 3, but this process may use only 0, 1, 2"},
      {{"pipeline.cpus=[99]"}, "pipeline.cpus names CPU 99"},
      {{"pipeline.cpus=[0]", "placement.controller=[1]"}, "not in pipeline.cpus"},
      {{"pipeline.lanes=2", "placement.tx_workers=[1]"}, "lists 1 CPU(s) for 2 lane(s)"},
      {{"placement.planners=[1]", "placement.rx_counters=[1,2]"}, "list at most 1"}};
  for (const auto& refused : cases) {
    EXPECT_THAT([&] { desktop.soft(refused.first); }, ThrowsMessage<InputError>(HasSubstr(refused.second)));
  }
}

}  // namespace
}  // namespace wiremul
