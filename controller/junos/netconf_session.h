#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

#include "controller/junos/ssh_session.h"
#include "shared/base/clock.h"
#include "shared/netconf/framing.h"

namespace wiremul {

// NETCONF on one SSH connection. A thread keeps it alive between calls.
class NetconfSession {
 public:
  NetconfSession(SshSession ssh, const SshDeadline& deadline, std::chrono::milliseconds keep_alive);
  ~NetconfSession();

  int id() const { return id_; }
  // Sends the inside of an <rpc> and returns the reply's text. After Ctrl-C the session stays usable.
  std::string call(std::string_view request, const SshDeadline& deadline);

 private:
  void open_channel(const SshDeadline& deadline);
  void send(std::string_view message, const SshDeadline& deadline);
  void send_request(std::string_view request, const SshDeadline& deadline);
  std::optional<std::string> receive_now();
  std::string receive(const SshDeadline& deadline, std::string_view awaited);
  void keep_alive(const std::stop_token& stop, std::chrono::milliseconds interval);

  SshSession ssh_;
  ssh_channel channel_ = nullptr;  // The SSH session owns it.
  MessageReader reader_;
  int id_ = 0;
  uint64_t requests_ = 0;
  uint64_t replies_ = 0;
  bool broken_ = false;
  Clock::time_point last_request_;
  std::mutex mutex_;
  std::jthread keeper_;
};

}  // namespace wiremul
