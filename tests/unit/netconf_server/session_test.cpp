#include "soft_switch/netconf/session.h"

#include <gmock/gmock.h>

#include <thread>

#include "shared/base/error.h"
#include "tests/unit/netconf_server/examples.h"
#include "tests/unit/netconf_server/fake_plane.h"

namespace wiremul {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

const std::string kLockCandidate = "<lock><target><candidate/></target></lock>";
const std::string kCommitNow = "<commit-configuration/>";
const std::string kListCandidate = R"(<get-configuration format="set"/>)";

// The reply on one line.
std::string ask(ServerSession& session, const std::string& request) {
  std::string reply = session.answer("<rpc>" + request + "</rpc>");
  std::erase(reply, '\n');
  return reply;
}

class Rpcs : public testing::Test {
 protected:
  void succeed(const std::string& request) { EXPECT_THAT(ask(ours, request), Not(HasSubstr("rpc-error"))); }
  void commit(const std::string& commands, const std::string& request = kCommitNow) {
    succeed(load_request(commands));
    succeed(request);
  }
  void await_installs(int installs) {
    for (int tries = 0; plane.installs() < installs && tries < 10'000; ++tries)
      std::this_thread::sleep_for(1ms);
  }

  FakePlane plane;
  JunosDevice device{
      plane, {.host_name = "a<b", .initial_configuration = "set vlans old vlan-id 9", .confirm_minute = 2ms}};
  ServerSession ours{device, {1, "ann"}, [] {}};
  ServerSession theirs{device, {2, "other"}, [] {}};
};

TEST_F(Rpcs, OnlyACommitReachesThePlane) {
  succeed(load_request("set vlans new vlan-id 10"));
  EXPECT_THAT(ask(ours, "<commit-configuration><check/></commit-configuration>"),
              HasSubstr("<commit-check-success/>"));
  EXPECT_THAT(ask(theirs, kListCandidate), HasSubstr("vlans new"));
  EXPECT_THAT(ask(ours, R"(<get-configuration database="committed" format="set"/>)"),
              Not(HasSubstr("vlans new")));
  EXPECT_EQ(plane.installed().vlans.size(), 1U);
  EXPECT_THAT(ask(ours, kCommitNow), HasSubstr("<name>fpc0</name><commit-success/>"));
  EXPECT_EQ(plane.installed().vlans.size(), 2U);
}

TEST_F(Rpcs, AFailedCommitChangesNothingAndLeavesItsEdits) {
  succeed(load_request(kSetSwitching + "vlan members missing"));
  const std::string reply = ask(ours, kCommitNow);
  EXPECT_THAT(reply, HasSubstr("<error-path>[edit interfaces et-0/0/96]</error-path>"));
  EXPECT_THAT(reply, Not(HasSubstr("<ok/>")));
  EXPECT_EQ(plane.installs(), 1);
  EXPECT_THAT(ask(theirs, kLockCandidate), HasSubstr("configuration database modified"));
  succeed("<discard-changes/>");
  EXPECT_THAT(ask(theirs, kLockCandidate), HasSubstr("<ok/>"));
}

TEST_F(Rpcs, ALockKeepsOthersFromEveryChange) {
  succeed("<lock-configuration/>");
  for (const std::string& request : Words{kLockCandidate, "<unlock-configuration/>",
                                          load_request("set vlans x"), kCommitNow, "<discard-changes/>"}) {
    EXPECT_THAT(ask(theirs, request), HasSubstr("locked by:  ann")) << request;
  }
  EXPECT_THAT(ask(theirs, kListCandidate), HasSubstr("vlans old"));
}

TEST_F(Rpcs, UnlockingOrLeavingDiscardsTheHoldersEdits) {
  {
    ServerSession brief(device, {3, "cat"}, [] {});
    ask(brief, kLockCandidate);
    EXPECT_THAT(ask(brief, load_request("set vlans x")), HasSubstr("<ok/>"));
  }
  succeed(kLockCandidate);
  succeed(load_request("set vlans x"));
  succeed("<unlock><target><candidate/></target></unlock>");
  EXPECT_THAT(ask(ours, kListCandidate), Not(HasSubstr("vlans x")));
}

TEST_F(Rpcs, WarningsSitBesideOkAndErrorsDoNot) {
  EXPECT_THAT(ask(ours, load_request("delete vlans x")),
              HasSubstr("statement not found</error-message></rpc-error><ok/>"));
  EXPECT_THAT(ask(ours, load_request("set vlans x bad")), Not(HasSubstr("<ok/>")));
  EXPECT_THAT(ask(ours, load_request("set vlans \"x")), HasSubstr("never closed"));
}

TEST_F(Rpcs, RefusesAConfigurationPastTheLimitWhole) {
  EXPECT_THAT(
      ask(ours, load_request("set vlans x\nset snmp location " + std::string(kMaxConfigurationBytes, 'a'))),
      HasSubstr("size limit"));
  succeed(kLockCandidate);
}

TEST_F(Rpcs, RefusesListsThatExpandWithoutMeasure) {
  const std::string command =
      fmt::format("set {} [ {} ]", join_words(Words(50, "a")), join_words(Words(50'000, "b")));
  EXPECT_THAT(ask(ours, load_request(command)), HasSubstr("expand to more than"));
}

TEST_F(Rpcs, RollsBackAndCompares) {
  commit("set vlans old vlan-id 10");
  EXPECT_THAT(ask(ours, R"(<get-configuration compare="rollback" rollback="1" format="text"/>)"),
              HasSubstr("[edit vlans old]-   vlan-id 9;+   vlan-id 10;"));
  EXPECT_THAT(ask(ours, R"(<load-configuration rollback="2"/>)"), HasSubstr("does not exist"));
  succeed(R"(<load-configuration rollback="1"/>)");
  succeed("<commit/>");
  EXPECT_EQ(plane.installed().vlans.at(0).id, 9);
}

TEST_F(Rpcs, KeepsFiftyCommits) {
  for (int id = 1; id <= 60; ++id) commit(fmt::format("set vlans old vlan-id {}", id));
  EXPECT_EQ(device.database.history().size(), 50U);
  succeed(R"(<load-configuration rollback="49"/>)");
  EXPECT_THAT(ask(ours, kListCandidate), HasSubstr("vlan-id 11<"));
}

TEST_F(Rpcs, UnconfirmedCommitsRollBackToTheLastConfirmedOne) {
  commit("set vlans a vlan-id 10",
         "<commit-configuration><confirmed/><confirm-timeout>60000</confirm-timeout></commit-configuration>");
  commit("set vlans b vlan-id 11", "<commit><confirmed/><confirm-timeout>120</confirm-timeout></commit>");
  await_installs(4);
  EXPECT_EQ(plane.installed().vlans, (std::vector<Vlan>{{"old", 9}}));
  const auto history = device.database.history();
  EXPECT_EQ(history.at(0).client, "other");
  EXPECT_EQ(history.at(1).comment, "commit confirmed, rollback in 2mins");
  succeed(kLockCandidate);
}

TEST_F(Rpcs, ACommitOrACheckConfirms) {
  for (const char* confirmation : {"<commit/>", "<commit-configuration><check/></commit-configuration>"}) {
    commit("set vlans a vlan-id 10",
           "<commit-configuration><confirmed/><confirm-timeout>200</confirm-timeout><log>why</log></"
           "commit-configuration>");
    EXPECT_THAT(ask(ours, "<get-commit-information/>"),
                HasSubstr("<comment>commit confirmed, rollback in 200mins</comment><log>why</log>"));
    succeed(confirmation);
    const int installs = plane.installs();
    std::this_thread::sleep_for(500ms);
    EXPECT_EQ(plane.installs(), installs);
    EXPECT_EQ(device.database.history().front().comment, "");
  }
}

TEST_F(Rpcs, ListsTheSelectedPartAsXml) {
  commit(kSetSwitching + "vlan members old\nset interfaces et-0/0/97 disable");
  EXPECT_THAT(
      ask(ours,
          "<get-config><source><running/></source><filter><configuration><interfaces><interface>"
          "<name>et-0/0/96</name></interface></interfaces></configuration></filter></get-config>"),
      HasSubstr("<data><configuration><interfaces><interface><name>et-0/0/96</name><unit><name>0</name>"
                "<family><ethernet-switching><vlan><members>old</members></vlan></ethernet-switching>"
                "</family></unit></interface></interfaces></configuration></data>"));
}

TEST_F(Rpcs, ReadsAndClearsCounters) {
  commit(counting_terms(2) + "set firewall family ethernet-switching filter g term t then count other");
  plane.count("f", "c1", {3, 1ULL << 40});
  const std::string c1 = "c1</counter-name><packet-count>3</packet-count><byte-count>1099511627776<";
  const std::string read =
      "<get-firewall-filter-information><filtername>f</filtername></get-firewall-filter-information>";
  EXPECT_THAT(ask(ours, read), AllOf(HasSubstr(c1), HasSubstr("c0"), Not(HasSubstr("other"))));
  EXPECT_THAT(ask(ours, "<get-firewall-information/>"), AllOf(HasSubstr(c1), HasSubstr("other")));
  EXPECT_THAT(ask(ours,
                  "<get-firewall-counter-information><filter>f</filter><countername>c1</countername>"
                  "</get-firewall-counter-information>"),
              AllOf(HasSubstr(c1), Not(HasSubstr("c0"))));
  succeed("<clear-firewall-counters><filter>f</filter></clear-firewall-counters>");
  EXPECT_EQ(plane.counters().at("f").at("c1"), Tally{});
  EXPECT_THAT(ask(ours, "<clear-firewall-counters><filter>h</filter></clear-firewall-counters>"),
              HasSubstr("not found"));
}

TEST_F(Rpcs, ReportsInterfaces) {
  plane.set_ports(
      {{.name = "et-0/0/96", .up = true, .input = {5, 320}, .oversized = 2}, {.name = "et-0/0/97"}});
  commit("set interfaces et-0/0/96 disable mtu 9000");
  EXPECT_THAT(ask(ours,
                  "<get-interface-information><extensive/><interface-name>et-0/0/96</interface-name>"
                  "</get-interface-information>"),
              AllOf(HasSubstr("<admin-status>down"), HasSubstr("<mtu>9000<"), HasSubstr("<input-packets>5<"),
                    HasSubstr("<input-oversized-frames>2<"), Not(HasSubstr("et-0/0/97"))));
}

TEST_F(Rpcs, EchoesAttributesIgnoresPrefixesAndEscapesText) {
  EXPECT_THAT(
      ours.answer(R"(<nc:rpc xmlns:nc="urn:x" message-id="7"><nc:get-software-information/></nc:rpc>)"),
      AllOf(HasSubstr(R"(message-id="7")"), HasSubstr("<host-name>a&lt;b<"), HasSubstr("soft-qfx5100")));
  succeed(load_request("set snmp location \"]]>]]>\""));
  EXPECT_THAT(ask(ours, kListCandidate), HasSubstr("]]&gt;]]&gt;"));
}

TEST_F(Rpcs, AnythingElseGetsAnError) {
  for (const char* message :
       {"", "<rpc>", "<rpc/>", "<hello/>", "<rpc><request-reboot/></rpc>", "<rpc><lock/></rpc>",
        "<rpc><commit/><commit/></rpc>", "<rpc><load-configuration/></rpc>",
        "<rpc><get-firewall-filter-information/></rpc>",
        "<rpc><commit><confirmed/><confirm-timeout>0</confirm-timeout></commit></rpc>",
        R"(<rpc message-id="]]&gt;]]&gt;"><commit/></rpc>)"}) {
    EXPECT_THAT(ours.answer(message), AllOf(HasSubstr("<error-severity>error"), Not(HasSubstr("]]>"))))
        << message;
  }
  EXPECT_EQ(plane.installs(), 1);
}

TEST(JunosDevice, ReadsAnInitialConfigurationSavedOnWindows) {
  FakePlane plane;
  const JunosDevice device(plane, {.initial_configuration = "\xef\xbb\xbfset vlans a vlan-id 5\r\n"});
  EXPECT_EQ(plane.installed().vlans, (std::vector<Vlan>{{"a", 5}}));
}

TEST(JunosDevice, NamesTheFaultInAnInitialConfiguration) {
  FakePlane plane;
  EXPECT_THAT([&] { JunosDevice(plane, {.initial_configuration = "set vlans a vlan-idd 5"}); },
              testing::ThrowsMessage<InputError>(HasSubstr("vlan-idd")));
}

TEST(Hardware, TimesFollowTheRecordings) {
  EXPECT_EQ(hardware_read_time(1500), 5400ms);
  SwitchConfig full{.filters = {{"f"}}};
  for (int i = 0; i < 2000; ++i) full.filters[0].terms.push_back({std::to_string(i)});
  EXPECT_EQ(hardware_commit_time({}, full), 36s);
  EXPECT_EQ(hardware_commit_time(full, full), 5s);
}

TEST(Hardware, WithRealLatenciesAReadWaitsAndCountersCatchUp) {
  FakePlane plane;
  JunosDevice device(plane, {.initial_configuration = counting_terms(1), .real_latencies = true});
  plane.count("f", "c0", {1, 64});
  const auto start = std::chrono::steady_clock::now();
  device.hardware.read_counters("f", "c0");
  EXPECT_GE(std::chrono::steady_clock::now() - start, hardware_read_time(1));
  EXPECT_EQ(device.hardware.read_counters("f", "c0"), plane.counters());
}

}  // namespace
}  // namespace wiremul
