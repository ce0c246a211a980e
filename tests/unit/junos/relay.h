#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/unit/junos/test_switch.h"

namespace wiremul {

// Serves each connection to a free loopback port on a thread of its own.
class LoopbackPort {
 public:
  explicit LoopbackPort(std::function<void(int socket)> serve);
  // Hangs up on all clients.
  ~LoopbackPort();

  int number() const { return number_; }

 private:
  FileDescriptor listener_;
  int number_ = 0;
  std::vector<FileDescriptor> sockets_;
  std::vector<std::jthread> servers_;
  std::jthread acceptor_;
};

// An SSH server in front of a TestSwitch, which asks for a password and can meddle with NETCONF.
class Relay {
 public:
  static constexpr const char* kPassword = "s3cret <pass> word";

  using Forward = std::function<std::string()>;
  // Gives the reply, or nothing to hang up. An empty reply is never sent.
  using Meddler = std::function<std::optional<std::string>(const std::string& request, const Forward&)>;

  struct Behaviour {
    Meddler meddler;
    bool interactive = false;  // Keyboard-interactive in place of the password method.
    bool offers_netconf = true;
    bool leaves_ghosts = false;  // After a hang-up the switch keeps the session, until <kill-session>.
  };

  Relay(const TestSwitch& target, Behaviour behaviour);

  // Without a password.
  SwitchEntry entry() const;
  std::unique_ptr<ManagedSwitch> connect(SwitchOptions options = {}) const;

  TestHome home;

 private:
  void serve(int socket);
  ssh_channel admit(ssh_session session) const;
  void converse(ssh_channel channel);

  const TestSwitch& target_;
  const Behaviour behaviour_;
  const KeyPair host_keys_ = generate_key_pair();
  std::mutex mutex_;
  std::unique_ptr<NetconfSession> ghost_;
  LoopbackPort port_;
};

}  // namespace wiremul
