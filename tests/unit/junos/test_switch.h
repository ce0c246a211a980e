#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <memory>
#include <string>

#include "controller/junos/managed_switch.h"
#include "controller/junos/netconf_session.h"
#include "shared/netconf/ssh_keys.h"
#include "soft_switch/netconf/server.h"
#include "tests/unit/netconf_server/fake_plane.h"

namespace wiremul {

// Ports 96 and 97 in VLAN 3900, whose filter wiremul-bank has counters c0, c1 and so on.
SwitchConfig sample_config(int counters = 2);

// The message of what `action` throws.
std::string failure_of(const std::function<void()>& action);

// Matches text that has all of these parts.
template <class... Parts>
auto mentions(Parts... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

// The soft switch's server on loopback, and its owner's way in.
class TestSwitch {
 public:
  explicit TestSwitch(const std::string& configuration = "", NetconfServerOptions options = {});

  SwitchEntry entry() const;
  SwitchOptions options() const;
  std::unique_ptr<ManagedSwitch> connect() const;
  // A whole run.
  Difference apply(const SwitchConfig& wanted, bool take_over = false) const;

  std::unique_ptr<NetconfSession> open_session() const;
  // These act as the owner, on one session. A refusal is thrown.
  std::string request(std::string_view rpc);
  void edit(const std::string& commands);
  void commit(const std::string& commands);
  // Sorted, since the order of objects means nothing.
  std::vector<std::string> configuration(std::string_view database = "committed");

  const KeyPair keys = generate_key_pair();
  FakePlane plane;
  NetconfServer server;

 private:
  std::unique_ptr<NetconfSession> owner_;
};

// Stands in for the user's home, without an agent, for as long as it lives.
class TestHome {
 public:
  TestHome();
  ~TestHome();

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace wiremul
