#include <atomic>
#include <future>

#include "tests/unit/junos/relay.h"

namespace wiremul {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;
using testing::IsEmpty;

// Hangs up once, at the first request with `trigger` in it.
Relay::Meddler hang_up_at(const std::string& trigger, bool forward_first) {
  return [=, done = std::make_shared<std::atomic<bool>>()](
             const std::string& request, const Relay::Forward& forward) -> std::optional<std::string> {
    if (request.find(trigger) == std::string::npos || done->exchange(true)) return forward();
    if (forward_first) forward();
    return std::nullopt;
  };
}

Relay::Meddler answering(const std::string& start, const std::string& reply) {
  return [=](const std::string& request, const Relay::Forward& forward) {
    return request.starts_with(start) ? reply : forward();
  };
}

struct CtrlC {
  CtrlC() { interrupt_requested = true; }
  ~CtrlC() { interrupt_requested = false; }
};

TEST(Connection, ADropAtAnyPointOfAChangeLeavesTheSwitchAsItWas) {
  for (const char* trigger :
       {"<load-configuration", "\"candidate\"", "<confirmed/>", "<commit-configuration><log>"}) {
    for (const bool forward_first : {false, true}) {
      SCOPED_TRACE(fmt::format("{} {}", trigger, forward_first));
      TestSwitch sw("set interfaces et-0/0/96 unit 0 family inet");
      const auto before = sw.configuration();
      const Relay relay(sw, {hang_up_at(trigger, forward_first)});
      const auto run = [&] {
        const auto managed = relay.connect();
        managed->stage(sample_config(), true);
        managed->confirm();
      };
      EXPECT_THAT(failure_of(run), mentions("switch sw1", "connection dropped"));
      EXPECT_EQ(sw.configuration(), before);
      EXPECT_NO_THROW(run());
    }
  }
}

TEST(Connection, WithNoWayBackTheSwitchUndoesTheChangeItself) {
  TestSwitch sw("", {.confirm_minute = milliseconds(50)});
  auto relay = std::make_unique<Relay>(sw, Relay::Behaviour{});
  const auto managed = relay->connect({.patience = milliseconds(5000)});
  managed->stage(sample_config(), false);
  relay.reset();
  EXPECT_THAT(failure_of([&] { managed->abandon(); }), mentions("connection dropped", "within 10 minutes"));
  for (int tries = 0; tries < 500 && !sw.configuration().empty(); ++tries) {
    std::this_thread::sleep_for(milliseconds(20));
  }
  EXPECT_THAT(sw.configuration(), IsEmpty());
}

TEST(Connection, AReadReconnectsAndTakesTheLockBack) {
  for (const bool leaves_ghosts : {false, true}) {
    TestSwitch sw;
    sw.apply(sample_config());
    sw.plane.count("wiremul-bank", "c0", {1, 64});
    const Relay relay(sw, {.meddler = hang_up_at("<get-firewall", false), .leaves_ghosts = leaves_ghosts});
    const auto managed = relay.connect({.patience = milliseconds(5000)});
    managed->stage(sample_config(), false);
    EXPECT_EQ(managed->counters("wiremul-bank").at("c0"), (Tally{1, 64}));
    EXPECT_THAT(failure_of([&] { sw.connect()->stage(sample_config(), false); }),
                HasSubstr("holds its configuration lock"));
  }
}

TEST(Connection, ACommitWhileWeWereAwayIsNeitherIgnoredNorUndone) {
  for (const bool confirmed : {false, true}) {
    TestSwitch sw;
    const Relay relay(
        sw, {[&](const std::string& request, const Relay::Forward& forward) -> std::optional<std::string> {
          if (request.starts_with("<get-firewall")) return std::nullopt;
          return forward();
        }});
    const auto managed = relay.connect({.patience = milliseconds(5000)});
    managed->stage(sample_config(), false);
    if (confirmed) managed->confirm();
    EXPECT_THAT(failure_of([&] { managed->counters(); }), HasSubstr("connection dropped"));
    while (failure_of([&] { sw.commit("set vlans blue vlan-id 10"); }).find("locked") != std::string::npos) {
    }
    EXPECT_THAT(failure_of([&] { confirmed ? void(managed->identify()) : managed->abandon(); }),
                HasSubstr("tester has committed since"));
    EXPECT_THAT(sw.configuration(), testing::Contains("set vlans blue vlan-id 10"));
  }
}

TEST(Connection, SilenceEndsAtTheDeadline) {
  const TestSwitch sw;
  const Relay relay(sw, {answering("<get-software", "")});
  EXPECT_THAT(failure_of([&] { relay.connect({.patience = milliseconds(1000)})->identify(); }),
              HasSubstr("waited 1 s for the reply to <get-software-information>"));

  std::promise<void> given_up;
  const LoopbackPort mute([&](int) { given_up.get_future().wait(); });
  const SwitchEntry entry{.name = "sw1", .host = "127.0.0.1", .port = mute.number()};
  EXPECT_THAT(failure_of([&] { ManagedSwitch(entry, {.patience = milliseconds(100)}); }),
              HasSubstr("waited 0.1 s for SSH"));
  given_up.set_value();
}

TEST(Connection, CtrlCEndsAReadAndStillCleansUp) {
  TestSwitch sw;
  std::optional<CtrlC> ctrl_c;
  std::promise<void> stopped;
  const Relay relay(sw, {[&](const std::string& request, const Relay::Forward& forward) {
                      if (request.starts_with("<get-firewall")) {
                        ctrl_c.emplace();
                        stopped.get_future().wait();
                      }
                      return forward();
                    }});
  auto managed = relay.connect();
  managed->stage(sample_config(), false);
  EXPECT_THAT(failure_of([&] { managed->counters(); }), HasSubstr("interrupted"));
  stopped.set_value();
  managed.reset();
  EXPECT_THAT(sw.configuration(), IsEmpty());
}

TEST(Connection, KeepsAnIdleSessionAliveWithoutMixingUpReplies) {
  const TestSwitch sw;
  std::atomic<int> probes = 0;
  const Relay relay(sw, {[&](const std::string& request, const Relay::Forward& forward) {
                      probes += request.starts_with("<get-system-uptime") ? 1 : 0;
                      return forward();
                    }});
  const auto managed = relay.connect({.keep_alive = milliseconds(1)});
  for (int round = 0; round < 2000 && probes < 10; ++round) {
    std::this_thread::sleep_for(milliseconds(round % 5));
    ASSERT_EQ(managed->identify().host_name, "soft-switch");
  }
  EXPECT_GE(probes, 10);
}

TEST(RunningSwitch, AMemberThatTheConfigurationDoesNotShowIsRefused) {
  TestSwitch sw;
  const Relay relay(
      sw, {answering("<get-vlan",
                     "<rpc-reply><l2ng-l2ald-vlan-instance-group><l2ng-l2rtb-vlan-name>wiremul-3900"
                     "</l2ng-l2rtb-vlan-name><l2ng-l2rtb-vlan-member><l2ng-l2rtb-vlan-member-interface>ae3.0*"
                     "</l2ng-l2rtb-vlan-member-interface></l2ng-l2rtb-vlan-member>"
                     "</l2ng-l2ald-vlan-instance-group></rpc-reply>")});
  const auto managed = relay.connect();
  EXPECT_THAT(failure_of([&] { managed->stage(sample_config(), false); }), HasSubstr("flood out of ae3,"));
  EXPECT_THAT(sw.configuration(), IsEmpty());
}

TEST(RunningSwitch, ACableBetweenTwoOfOurPortsIsALoopButOneHostOnBothIsNot) {
  for (const std::string name : {"soft-switch", "host"}) {
    std::string reply = "<rpc-reply>";
    for (const char* port : {"et-0/0/96", "et-0/0/97"}) {
      reply += fmt::format(
          "<lldp-neighbor-information><lldp-local-port-id>{}</lldp-local-port-id><lldp-remote-chassis-id>1"
          "</lldp-remote-chassis-id><lldp-remote-system-name>{}</lldp-remote-system-name>"
          "</lldp-neighbor-information>",
          port, name);
    }
    TestSwitch sw;
    const Relay relay(sw, {answering("<get-lldp", reply + "</rpc-reply>")});
    EXPECT_THAT(failure_of([&] { relay.connect()->stage(sample_config(), false); }),
                HasSubstr(name == "host" ? "nothing was thrown" : "makes a loop"));
    EXPECT_THAT(sw.configuration(), IsEmpty());
  }
}

}  // namespace
}  // namespace wiremul
