#include "tests/unit/junos/test_switch.h"

namespace wiremul {
namespace {

struct Hazard {
  const char* name;
  std::string configuration;
  const char* cause;
  bool take_over = true;
};

void expect_refusal(TestSwitch& sw, const char* cause, bool take_over = true,
                    const SwitchConfig& wanted = sample_config()) {
  const auto before = sw.configuration();
  const auto candidate = sw.configuration("candidate");
  const int installs = sw.plane.installs();
  const auto managed = sw.connect();
  EXPECT_THAT(failure_of([&] { managed->stage(wanted, take_over); }), mentions("switch sw1: ", cause, "; "));
  EXPECT_EQ(sw.configuration(), before);
  EXPECT_EQ(sw.configuration("candidate"), candidate);
  EXPECT_EQ(sw.plane.installs(), installs);
}

std::string switching(const std::string& interface, const std::string& rest) {
  return fmt::format("set {} unit 0 family ethernet-switching {}\n", interface, rest);
}

std::string trunk(const std::string& interface, const std::string& members) {
  return "set vlans blue vlan-id 10\nset vlans high vlan-id 3999\n" +
         switching(interface, "interface-mode trunk") + switching(interface, "vlan members " + members);
}

std::string filter_of(const char* family, int terms, int ports_per_term = 1) {
  std::string text;
  for (int term = 0; term < terms; ++term) {
    for (int port = 1; port <= ports_per_term; ++port) {
      text +=
          fmt::format("set firewall family {} filter f term t{} from source-port {}\n", family, term, port);
    }
  }
  return text;
}

std::string storm_profile() { return "set forwarding-options storm-control-profiles p all\n"; }

std::vector<Hazard> hazards() {
  const std::string range = "set interfaces interface-range r ";
  const std::string shutdown = "set forwarding-options storm-control-profiles p action-shutdown\n";
  return {
      {"RoutedPort", "set interfaces et-0/0/96 unit 0 family inet dhcp", "et-0/0/96 is in use", false},
      {"SwitchedPort", trunk("interfaces et-0/0/97", "blue"), "--take-over", false},
      {"AggregatedPort", "set interfaces et-0/0/96 ether-options 802.3ad ae0", "aggregated", false},
      {"DisabledPort", "set interfaces et-0/0/96 disable", "is disabled", false},
      {"SmallMtu", "set interfaces et-0/0/96 mtu 1513", "MTU of 1513", false},
      {"Loopback", "set interfaces et-0/0/96 ether-options loopback", "makes a loop", false},
      {"PortInRange", range + "member \"et-0/0/[1,90-96]\"\n" + range + "unit 0 family ethernet-switching",
       "et-0/0/96 is in use by inheritance"},
      {"PortInMemberRange",
       range + "member-range et-0/0/9 to et-0/0/100\n" + range + "ether-options 802.3ad ae0", "aggregated"},
      {"PortInGroup", "set groups g interfaces et-0/0/97 unit 0 family inet\nset apply-groups g",
       "et-0/0/97 is in use by inheritance"},
      {"MtuFromWildcard", "set groups g interfaces <et-*> mtu 1000\nset interfaces apply-groups g",
       "MTU of 1000"},
      {"GroupInGroup", "set groups h interfaces <*> disable\nset groups g apply-groups h\nset apply-groups g",
       "is disabled"},
      {"PortOfRoutingInstance", "set routing-instances x interface et-0/0/96.0", "et-0/0/96 is in use"},
      {"VlanId", "set vlans blue vlan-id 3900", "network.first_vlan"},
      {"VlanIdList", "set vlans many vlan-id-list 3890-3910", "VLAN id 3900 is in use"},
      {"VlanIdOfUnit", "set interfaces xe-0/0/1 unit 7 vlan-id 3900", "VLAN id 3900 is in use"},
      {"TrunkOfAll", trunk("interfaces ae0", "all"), "flood out of ae0"},
      {"TrunkOfRange", trunk("interfaces xe-0/0/1", "3000-4000"), "flood out of xe-0/0/1"},
      {"TrunkByRange", range + "member \"xe-0/0/*\"\n" + trunk("interfaces interface-range r", "all"),
       "flood out of xe-0/0/0"},
      {"TrunkByGroup", trunk("groups g interfaces <xe-*>", "all") + "set interfaces xe-0/0/2 apply-groups g",
       "flood out of xe-0/0/2"},
      {"RoutedVlanByGroup", "set groups g vlans <*> l3-interface irb.1\nset apply-groups g", "flood beyond"},
      {"Analyzer", "set forwarding-options analyzer a input ingress vlan 3900", "someone else's mirror"},
      {"StormControlByGroup",
       storm_profile() + shutdown + switching("groups g interfaces <*>", "storm-control p") +
           "set apply-groups g",
       "would shut port et-0/0/96 down"},
  };
}

class Refusals : public testing::TestWithParam<Hazard> {};

TEST_P(Refusals, NameTheCauseAndChangeNothing) {
  TestSwitch sw(GetParam().configuration);
  expect_refusal(sw, GetParam().cause, GetParam().take_over);
}

INSTANTIATE_TEST_SUITE_P(Hazards, Refusals, testing::ValuesIn(hazards()),
                         [](const auto& info) { return std::string(info.param.name); });

TEST(Safety, AcceptsWhatOnlyLooksDangerous) {
  for (const std::string& configuration : {
           trunk("interfaces ae0", "1-3899"),
           trunk("interfaces ae0", "all") + "deactivate interfaces ae0",
           trunk("groups unused interfaces ae0", "all"),
           trunk("groups g interfaces <xe-*>", "all") +
               "set apply-groups g\nset interfaces xe-0/0/1 apply-groups-except g",
           storm_profile() + switching("groups g interfaces <*>", "storm-control p") + "set apply-groups g",
           std::string("set groups g interfaces <*> mtu 1000\nset apply-groups g\n"
                       "set interfaces interface-range r member-range et-0/0/96 to et-0/0/97\n"
                       "set interfaces interface-range r mtu 9216"),
           std::string("set interfaces et-0/0/96 description all\nset protocols lldp interface et-0/0/96"),
       }) {
    TestSwitch sw(configuration);
    const auto before = sw.configuration();
    EXPECT_NO_THROW(sw.apply(sample_config())) << configuration;
    sw.connect()->remove();
    EXPECT_EQ(sw.configuration(), before);
  }
}

TEST(Safety, IsCheckedAgainWhenNothingNeedsApplying) {
  for (const Hazard& hazard : std::vector<Hazard>{
           {"", trunk("interfaces ae0", "all"), "flood out of ae0"},
           {"", trunk("interfaces ae0", "[ blue wiremul-3900 ]"), "flood out of ae0"},
           {"", "set interfaces et-0/0/97 mtu 1200", "MTU of 1200"},
           {"",
            "set forwarding-options storm-control-profiles p action-shutdown\n" +
                switching("interfaces et-0/0/97", "storm-control p"),
            "would shut port et-0/0/97 down"},
       }) {
    TestSwitch sw;
    sw.apply(sample_config());
    sw.commit(hazard.configuration);
    expect_refusal(sw, hazard.cause, false);
  }
}

TEST(Safety, CountsOtherFiltersBySlicesAndItsCureIsExact) {
  const std::string on_vlan = "set vlans blue vlan-id 10\nset vlans blue forwarding-options filter input f\n";
  const std::string on_port = switching("interfaces xe-0/0/1", "filter input f");
  for (const auto& [configuration, room] : std::vector<std::pair<std::string, int>>{
           {filter_of("ethernet-switching", 1) + on_port, 1024},
           {filter_of("ethernet-switching", 10, 3) + on_vlan, 1280 - 31},
           {filter_of("inet", 64) + "set interfaces lo0 unit 0 family inet filter input f", 768},
           {filter_of("inet", 64) + "set interfaces irb unit 5 family inet filter input f", 1024},
       }) {
    TestSwitch sw(configuration);
    expect_refusal(sw, fmt::format("network.tcam_terms to {} or less", room).c_str(), false,
                   sample_config(room));
    EXPECT_NO_THROW(sw.apply(sample_config(room - 1)));
  }
}

TEST(Safety, RefusesAHeldLock) {
  TestSwitch sw;
  sw.request("<lock-configuration/>");
  expect_refusal(sw, "holds its configuration lock");
}

TEST(Safety, TwoControllersCannotShareCounters) {
  TestSwitch sw;
  sw.apply(sample_config());
  auto first = sw.connect();
  first->stage(sample_config(), false);
  expect_refusal(sw, "holds its configuration lock");
  first.reset();
  EXPECT_NO_THROW(sw.connect()->stage(sample_config(), false));
}

TEST(Safety, RefusesPendingEdits) {
  TestSwitch sw;
  sw.edit("set vlans blue vlan-id 10");
  expect_refusal(sw, "uncommitted edits");
}

TEST(Safety, RefusesAnUnconfirmedCommitUntilItIsConfirmed) {
  TestSwitch sw;
  sw.edit("set vlans blue vlan-id 10");
  sw.request("<commit-configuration><confirmed/></commit-configuration>");
  expect_refusal(sw, "a commit by tester is not confirmed");
  sw.commit("");
  EXPECT_NO_THROW(sw.apply(sample_config()));
}

TEST(Safety, AFailedLoadOrCommitLeavesNoEdits) {
  TestSwitch sw;
  SwitchConfig dangling = sample_config();
  dangling.filters.clear();
  expect_refusal(sw, "the commit failed (Referenced filter 'wiremul-bank'", false, dangling);
  SwitchConfig misnamed = sample_config();
  misnamed.ports[0].name = "x\"\ndelete system";
  expect_refusal(sw, "rejects our commands", false, misnamed);
}

}  // namespace
}  // namespace wiremul
