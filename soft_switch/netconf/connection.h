#pragma once

#include <libssh/callbacks.h>
#include <libssh/server.h>

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <thread>

#include "shared/base/handle.h"
#include "shared/netconf/framing.h"
#include "shared/netconf/ssh_keys.h"
#include "soft_switch/netconf/session.h"

namespace wiremul {

inline constexpr size_t kMaxRequestBytes = 8 << 20;

// One client, from the key exchange to its last request, on a thread that blocks on its socket.
class ServerConnection {
 public:
  ServerConnection(ssh_bind bind, FileDescriptor socket, std::span<const SshKey> authorized_keys,
                   JunosDevice& device, int session_id);
  ~ServerConnection() { hang_up(); }

  // Ends whatever the thread waits for on the socket.
  void hang_up();
  // Whether the client has logged in and sent its hello.
  bool established() const { return established_; }
  bool finished() const { return finished_; }

 private:
  void run();
  bool has_output() const;
  // Waits until the socket is ready, and lets libssh use it. False once the connection has ended.
  bool exchange_packets();
  bool open_subsystem();
  void converse();
  std::optional<std::string> receive();
  bool send(std::string_view message);
  bool flush();

  static int check_key(ssh_session, const char* user, ssh_key key, char signature_state, void* self);
  static ssh_channel open_channel(ssh_session session, void* self);
  static int start_subsystem(ssh_session, ssh_channel, const char* name, void* self);

  const FileDescriptor socket_;
  const std::span<const SshKey> authorized_keys_;
  JunosDevice& device_;
  SessionUser login_;
  MessageReader reader_{kMaxRequestBytes};
  ssh_server_callbacks_struct server_callbacks_{};
  ssh_channel_callbacks_struct channel_callbacks_{};
  Handle<ssh_session_struct, ssh_free> ssh_;
  Handle<ssh_event_struct, ssh_event_free> event_;
  ssh_channel channel_ = nullptr;  // Freed with ssh_.
  bool authenticated_ = false;
  bool subsystem_started_ = false;
  std::atomic<bool> established_ = false;
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace wiremul
