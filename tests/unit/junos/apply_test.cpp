#include <sys/wait.h>

#include "controller/junos/render.h"
#include "tests/unit/junos/test_switch.h"

namespace wiremul {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kBusyPorts = R"(
set vlans blue vlan-id 10
set interfaces et-0/0/96 description "to \"rack\" <4> & ]]>]]>"
set interfaces et-0/0/96 mtu 1400
set interfaces et-0/0/96 unit 0 family inet address 192.0.2.1/24
set interfaces et-0/0/97 unit 0 family ethernet-switching interface-mode trunk
set interfaces et-0/0/97 unit 0 family ethernet-switching vlan members blue
)";

// Stages in a process that then dies without any clean-up, and waits until the switch has noticed.
void stage_and_die(TestSwitch& sw) {
  const pid_t child = ::fork();
  if (child == 0) {
    ManagedSwitch managed(sw.entry(), sw.options());
    managed.stage(sample_config(), true);
    ::_exit(0);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  ASSERT_EQ(status, 0);
  for (int tries = 0; tries < 1000; ++tries) {
    if (failure_of([&] { sw.request("<discard-changes/>"); }).find("locked") == std::string::npos) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TEST(Apply, InstallsWhatIsWantedAndReadsItsCounters) {
  TestSwitch sw("set firewall family ethernet-switching filter theirs term t then count c");
  const auto managed = sw.connect();
  EXPECT_EQ(managed->identify().host_name, "soft-switch");
  EXPECT_THAT(managed->difference(sample_config()).commands,
              testing::UnorderedElementsAreArray(render_set_commands(sample_config())));
  managed->stage(sample_config(), false);
  managed->confirm();
  EXPECT_EQ(sw.plane.installed().ports, sample_config().ports);
  EXPECT_THAT(sw.plane.installed().filters, Contains(sample_config().filters[0]));

  sw.plane.count("wiremul-bank", "c1", {3, 1ULL << 40});
  const FilterCounters expected{{"c0", {}}, {"c1", {3, 1ULL << 40}}};
  EXPECT_EQ(managed->counters("wiremul-bank"), expected);
  EXPECT_EQ(managed->counters(), (SwitchCounters{{"wiremul-bank", expected}}));
  EXPECT_THAT(failure_of([&] { managed->counters("wiremul-x"); }), mentions("switch sw1", "no filter"));
}

TEST(Apply, ReadsPorts) {
  TestSwitch sw;
  sw.plane.set_ports({{.name = "et-0/0/96", .up = true, .input = {1, 2}, .output = {3, 4}, .oversized = 5},
                      {.name = "et-0/0/97"}});
  const auto managed = sw.connect();
  const std::vector<PortStatus> ports = managed->ports({"et-0/0/97", "et-0/0/96"});
  EXPECT_FALSE(ports[0].up);
  EXPECT_TRUE(ports[1].up);
  EXPECT_EQ(ports[1].input, (Tally{1, 2}));
  EXPECT_EQ(ports[1].output, (Tally{3, 4}));
  EXPECT_EQ(ports[1].oversized, 5);
  EXPECT_THAT(failure_of([&] { managed->ports({"</x>]]>]]>"}); }), HasSubstr("has no port </x>]]>]]>"));
}

TEST(Apply, ASecondRunCommitsNothing) {
  SwitchConfig wanted = sample_config(1279);
  wanted.mirrors = {{"wiremul-mirror", "et-0/0/97"}};
  TestSwitch sw;
  sw.apply(wanted);
  // As Junos lists it.
  sw.commit(
      "set forwarding-options port-mirroring instance wiremul-mirror family ethernet-switching output "
      "interface et-0/0/97.0");
  const int installs = sw.plane.installs();
  EXPECT_TRUE(sw.apply(wanted).empty());
  EXPECT_EQ(sw.plane.installs(), installs);
}

TEST(Apply, LoadsOnlyWhatIsMissingAndDeletesWhatIsStale) {
  TestSwitch sw;
  sw.apply(sample_config());
  const auto before = sw.configuration();
  SwitchConfig more = sample_config();
  more.vlans.push_back({"wiremul-3901", 3901});
  more.ports[0].vlans.emplace_back("wiremul-3901");
  more.ports.push_back({"et-0/0/98", {"wiremul-3901"}});
  EXPECT_THAT(sw.apply(more).commands, testing::AllOf(testing::SizeIs(4), Each(testing::StartsWith("set "))));
  EXPECT_THAT(
      sw.apply(sample_config()).commands,
      ElementsAre("delete interfaces et-0/0/96 unit 0 family ethernet-switching vlan members wiremul-3901",
                  "delete interfaces et-0/0/98", "delete vlans wiremul-3901"));
  EXPECT_EQ(sw.configuration(), before);
}

TEST(Apply, RepairsAFilterThatIsReorderedOrInactive) {
  TestSwitch sw;
  SwitchConfig reordered = sample_config();
  std::ranges::reverse(reordered.filters[0].terms);
  sw.apply(reordered);
  sw.apply(sample_config());
  EXPECT_EQ(sw.plane.installed(), sample_config());
  sw.commit("deactivate firewall family ethernet-switching filter wiremul-bank term c0");
  sw.apply(sample_config());
  EXPECT_EQ(sw.plane.installed(), sample_config());
}

TEST(Apply, WhatIsNotConfirmedIsUndone) {
  TestSwitch sw(kBusyPorts);
  const auto before = sw.configuration();
  sw.connect()->stage(sample_config(), true);
  EXPECT_EQ(sw.configuration(), before);

  const auto managed = sw.connect();
  managed->stage(sample_config(), true);
  EXPECT_NE(sw.configuration(), before);
  managed->abandon();
  EXPECT_EQ(sw.configuration(), before);
}

TEST(Apply, ASwitchThatRolledBackFirstTakesTheOthersWithIt) {
  TestSwitch patient;
  TestSwitch hasty("", {.confirm_minute = std::chrono::milliseconds(50)});
  const auto first = patient.connect();
  const auto second = hasty.connect();
  first->stage(sample_config(), false);
  second->stage(sample_config(), false);
  while (!hasty.configuration().empty()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_THAT(failure_of([&] {
                ManagedSwitch::confirm_together(std::array{first.get(), second.get()});
              }),
              HasSubstr("rolled back"));
  EXPECT_THAT(patient.configuration(), IsEmpty());
  EXPECT_THAT(hasty.configuration(), IsEmpty());
}

TEST(Apply, TranscriptHasOurObjectsAndNothingOfTheOwners) {
  TestSwitch sw(std::string(kBusyPorts) +
                "set snmp community hush\nset system root-authentication encrypted-password \"$6$salt\"\n"
                "set firewall family ethernet-switching filter private term t then count c");
  std::string transcript;
  SwitchOptions options = sw.options();
  options.transcript = [&](std::string_view text) { transcript += text; };
  ManagedSwitch managed(sw.entry(), options);
  managed.stage(sample_config(), true);
  managed.counters();
  EXPECT_THAT(transcript,
              mentions("<commit-success", "set vlans wiremul-3900 vlan-id 3900", "<counter-name>c1<"));
  for (const char* secret : {"hush", "salt", "rack", "192.0.2.1", "blue", "private", "tester"}) {
    EXPECT_THAT(transcript, Not(HasSubstr(secret)));
  }
}

TEST(TakeOver, ReplacesOnlyWhatIsInTheWayAndRemovePutsItBack) {
  TestSwitch sw(kBusyPorts);
  const auto before = sw.configuration();
  const Difference difference = sw.apply(sample_config(), true);
  EXPECT_THAT(difference.replaced, testing::AllOf(testing::SizeIs(4), Each(Not(HasSubstr("description")))));
  EXPECT_EQ(sw.plane.installed().ports, sample_config().ports);
  EXPECT_TRUE(sw.apply(sample_config()).empty());
  EXPECT_EQ(sw.connect()->remove().restored, difference.replaced);
  EXPECT_EQ(sw.configuration(), before);
  EXPECT_TRUE(sw.connect()->remove().empty());
}

TEST(TakeOver, PutsBackInactiveDisabledAndAggregatedPorts) {
  for (const char* configuration : {
           "set interfaces et-0/0/96 description x\nset interfaces et-0/0/96 unit 0 family inet\n"
           "deactivate interfaces et-0/0/96",
           "set interfaces et-0/0/96 disable\nset interfaces et-0/0/96 speed 40g",
           "set interfaces et-0/0/96 ether-options 802.3ad ae0\n"
           "set interfaces et-0/0/96 ether-options flow-control",
       }) {
    TestSwitch sw(configuration);
    const auto before = sw.configuration();
    sw.apply(sample_config(), true);
    EXPECT_EQ(sw.plane.installed(), sample_config());
    sw.connect()->remove();
    EXPECT_EQ(sw.configuration(), before);
  }
}

TEST(TakeOver, RemoveKeepsLaterCommits) {
  const std::string later =
      "set vlans red vlan-id 20\nset interfaces et-0/0/96 mtu 9000\nset interfaces et-0/0/97 description new";
  TestSwitch sw(kBusyPorts);
  sw.apply(sample_config(), true);
  sw.commit(later);
  sw.connect()->remove();
  EXPECT_EQ(sw.configuration(), TestSwitch(kBusyPorts + later).configuration());
}

TEST(TakeOver, APortThatGotAnotherUseKeepsItAndItsSavedCopy) {
  TestSwitch sw(kBusyPorts);
  const auto before = sw.configuration();
  sw.apply(sample_config(), true);
  sw.commit("set interfaces et-0/0/96 unit 0 family ethernet-switching vlan members blue");
  EXPECT_THAT(failure_of([&] { sw.apply(sample_config(), true); }), HasSubstr("still saved"));
  sw.connect()->remove();
  EXPECT_THAT(sw.plane.installed().ports, Contains(SwitchPort{"et-0/0/96", {"blue"}}));
  sw.commit("delete interfaces et-0/0/96 unit 0");
  sw.connect()->remove();
  EXPECT_EQ(sw.configuration(), before);
}

TEST(TakeOver, ASavedPortWhoseVlanIsGoneIsNotLost) {
  TestSwitch sw(kBusyPorts);
  sw.apply(sample_config(), true);
  sw.commit("delete vlans blue");
  const auto before = sw.configuration();
  EXPECT_THAT(failure_of([&] { sw.connect()->remove(); }), mentions("'blue'", "groups wiremul-saved-1"));
  EXPECT_EQ(sw.configuration(), before);
}

TEST(TakeOver, RemovePutsItBackAfterACrash) {
  for (const bool confirmed_by_owner : {false, true}) {
    TestSwitch sw(kBusyPorts);
    const std::string later = confirmed_by_owner ? "set vlans red vlan-id 20" : "";
    stage_and_die(sw);
    EXPECT_EQ(sw.plane.installed().ports, sample_config().ports);
    if (confirmed_by_owner) sw.commit(later);
    sw.connect()->remove();
    EXPECT_EQ(sw.configuration(), TestSwitch(kBusyPorts + later).configuration());
  }
}

TEST(TakeOver, LeavesAloneWhatAnotherVersionSaved) {
  TestSwitch sw("set groups wiremul-saved-2 interfaces et-0/0/96 disable");
  EXPECT_THAT(failure_of([&] { sw.connect()->remove(); }), HasSubstr("another version"));
}

}  // namespace
}  // namespace wiremul
