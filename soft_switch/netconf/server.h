// The only way to configure the soft switch: NETCONF over SSH, answered as a QFX5100 answers it.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "soft_switch/dataplane/forwarding_plane.h"

namespace wiremul {

struct NetconfServerOptions {
  uint16_t port = 0;  // On 127.0.0.1. Zero picks a free one.
  // Lines of an authorized_keys file, such as "ssh-ed25519 AAAA... comment". Any user name may log in.
  std::vector<std::string> authorized_keys;
  std::string host_key;  // The text of a private key file. Empty generates a key in memory.
  std::string host_name = "soft-switch";
  std::string initial_configuration;  // Set commands, committed before the first session.
  bool real_latencies = false;        // Reads and commits take as long as on the hardware, and counters lag.
  std::chrono::milliseconds confirm_minute = std::chrono::minutes(1);  // The unit of a confirm timeout.
  std::chrono::milliseconds login_time = std::chrono::seconds(20);     // From connecting to the hello.
};

// Serves on threads of its own from construction to destruction. The plane must outlive it.
class NetconfServer {
 public:
  // A bad key, a bad initial configuration or a port in use is an InputError.
  NetconfServer(ForwardingPlane& plane, const NetconfServerOptions& options);
  ~NetconfServer();

  uint16_t port() const;
  // As known_hosts has it: "ssh-ed25519 AAAA...".
  const std::string& public_host_key() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace wiremul
