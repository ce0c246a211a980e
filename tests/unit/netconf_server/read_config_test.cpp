#include "shared/netconf/read_config.h"

#include <gmock/gmock.h>

#include "tests/unit/netconf_server/examples.h"

namespace wiremul {
namespace {

const std::string kThreeVlans = "set vlans a vlan-id 10\nset vlans b vlan-id 11\nset vlans c vlan-id 20\n";
const std::string kSetMirror = "set forwarding-options port-mirroring instance ";

SwitchConfig faultless(const std::string& commands) {
  const ConfigReading reading = read_config(split_commands(commands));
  for (const ConfigFault& fault : reading.faults) ADD_FAILURE() << fault.path << fault.message;
  return reading.config;
}

TEST(ReadConfig, ReadsEveryKindOfObject) {
  const SwitchConfig expected{
      .filters =
          {{"f",
            {{.name = "t", .destination = MacPrefix{{0x0200'0000'0100}, 40}, .counter = "c", .mirror = "m"},
             {.name = "rest", .discard = true}}}},
      .vlans = {{"a", 200, "f"}},
      .ports = {{"et-0/0/96", {"a"}, true, true, 9216, "f", StormControl{5, true}}},
      .mirrors = {{"m", "et-0/0/97"}}};
  EXPECT_EQ(faultless(kSetFilter + "term t from destination-mac-address 02:00:00:00:01:00/40\n" + kSetFilter +
                      "term t then count c\n" + kSetFilter + "term t then port-mirror-instance m\n" +
                      kSetFilter + "term rest then discard\n" + kSetSwitching + "interface-mode trunk\n" +
                      kSetSwitching + "vlan members a\n" + kSetSwitching + "filter input f\n" +
                      kSetSwitching + "storm-control p\n" + kSetMirror +
                      "m family ethernet-switching output interface et-0/0/97.0\n"
                      "set vlans a vlan-id 200\nset vlans a forwarding-options filter input f\n"
                      "set interfaces et-0/0/96 mtu 9216\nset interfaces et-0/0/96 disable\n"
                      "set forwarding-options storm-control-profiles p all bandwidth-percentage 5\n"
                      "set forwarding-options storm-control-profiles p action-shutdown\n"
                      "set protocols lldp interface all"),
            expected);
}

TEST(ReadConfig, FindsMembersByNameIdRangeAndAll) {
  const auto members = [](const std::string& list) {
    const std::string trunk = kSetSwitching + "interface-mode trunk\n" + kSetSwitching + "vlan members ";
    return faultless(kThreeVlans + trunk + list).ports.at(0).vlans;
  };
  EXPECT_EQ(members("[ c 10 a ]"), (Words{"c", "a"}));
  EXPECT_EQ(members("5-15"), (Words{"a", "b"}));
  EXPECT_EQ(members("all"), (Words{"a", "b", "c"}));
}

TEST(ReadConfig, AnAccessPortWithoutMembersIsInTheDefaultVlan) {
  const SwitchPort port = faultless("set vlans default vlan-id 1\n" + kSetSwitching).ports.at(0);
  EXPECT_FALSE(port.trunk);
  EXPECT_EQ(port.vlans, Words{"default"});
}

TEST(ReadConfig, AnIdListMakesAVlanForEachId) {
  EXPECT_EQ(faultless("set vlans a vlan-id-list 7-8").vlans,
            (std::vector<Vlan>{{"a-vlan-0007", 7}, {"a-vlan-0008", 8}}));
}

TEST(ReadConfig, MakesAnEntryForEachCombinationOfAddresses) {
  const auto terms =
      faultless(kSetFilter + "term t from destination-mac-address [ 0:0:0:0:0:1 0:0:0:0:0:2 ]\n" +
                kSetFilter + "term t from source-mac-address [ 0:0:0:0:0:3 0:0:0:0:0:4 0:0:0:0:0:5 ]")
          .filters.at(0)
          .terms;
  ASSERT_EQ(terms.size(), 6U);
  EXPECT_EQ(terms[5], (FilterTerm{"t", MacPrefix{{2}}, MacPrefix{{5}}}));
}

TEST(ReadConfig, FromVlanMatchesEverythingAndOtherConditionsNothing) {
  const auto terms =
      faultless(kSetFilter + "term a from vlan v\n" + kSetFilter + "term b from ip-protocol tcp")
          .filters.at(0)
          .terms;
  EXPECT_EQ(terms, (std::vector<FilterTerm>{{"a"}, {"b", std::nullopt, MacPrefix{{0xffff'ffff'ffff}}}}));
}

TEST(ReadConfig, LeavesOutOnlyWhatIsInactive) {
  const SwitchConfig config = faultless(kThreeVlans + counting_terms(1) +
                                        "set vlans a forwarding-options filter input missing\n"
                                        "deactivate vlans a forwarding-options\ndeactivate vlans b\n"
                                        "deactivate firewall family ethernet-switching filter f term t0");
  EXPECT_EQ(config.vlans, (std::vector<Vlan>{{"a", 10}, {"c", 20}}));
  EXPECT_EQ(config.filters, std::vector<Filter>{{"f"}});
}

TEST(ReadConfig, FindsWhatACommitRefuses) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kSetSwitching + "vlan members d", "vlan 'd' is not defined"},
      {kSetSwitching + "vlan members 12", "vlan '12' is not defined"},
      {kSetSwitching + "filter input g", "filter 'g' is not defined"},
      {kSetSwitching + "storm-control p", "profile 'p' is not defined"},
      {"set vlans a forwarding-options filter output g", "filter 'g' is not defined"},
      {kSetFilter + "term t then port-mirror-instance m", "instance 'm' is not defined"},
      {"set vlans d vlan-id 10", "already used by vlan a"},
      {"set vlans d vlan-id 4095", "not within range"},
      {kSetSwitching + "vlan members [ a b ]", "only one vlan"},
      {kSetSwitching + "interface-mode trunk", "needs vlan members"},
      {"set interfaces et-0/0/96 mtu 9217", "not within range (256..9216)"},
      {kSetMirror + "[ k l ]\nset forwarding-options analyzer n input ingress vlan a", "At most 2"},
  };
  for (const auto& [commands, message] : cases) {
    const auto faults = read_config(split_commands(kThreeVlans + commands)).faults;
    ASSERT_EQ(faults.size(), 1U) << commands;
    EXPECT_THAT(faults[0].message, testing::HasSubstr(message));
  }
}

TEST(ReadConfig, RefusesMillionsOfCombinations) {
  std::string addresses;
  for (uint64_t i = 0; i < 1500; ++i) addresses += Mac{i}.text() + ' ';
  const auto reading = read_config(split_commands(
      fmt::format("{0}term t from source-mac-address [ {1}]\n{0}term t from destination-mac-address [ {1}]",
                  kSetFilter, addresses)));
  ASSERT_EQ(reading.faults.size(), 1U);
  EXPECT_TRUE(reading.config.filters.at(0).terms.empty());
}

}  // namespace
}  // namespace wiremul
