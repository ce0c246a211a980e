#include "soft_switch/netconf/connection.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <utility>

#include "shared/base/error.h"

namespace wiremul {

ServerConnection::ServerConnection(ssh_bind bind, FileDescriptor socket,
                                   std::span<const SshKey> authorized_keys, JunosDevice& device,
                                   int session_id)
    : socket_(std::move(socket)),
      authorized_keys_(authorized_keys),
      device_(device),
      login_{.session_id = session_id},
      ssh_(ssh_new()) {
  // libssh closes its descriptor when it likes, after which hang_up() could hit another's socket.
  const int copy = ssh_ ? fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0) : -1;
  if (copy < 0 || ssh_bind_accept_fd(bind, ssh_.get(), copy) != SSH_OK) {
    if (copy >= 0 && ssh_get_fd(ssh_.get()) != copy) ::close(copy);
    throw RunError("cannot take an SSH connection");
  }
  ssh_callbacks_init(&server_callbacks_);
  server_callbacks_.userdata = this;
  server_callbacks_.auth_pubkey_function = check_key;
  server_callbacks_.channel_open_request_session_function = open_channel;
  ssh_callbacks_init(&channel_callbacks_);
  channel_callbacks_.userdata = this;
  channel_callbacks_.channel_subsystem_request_function = start_subsystem;
  ssh_set_server_callbacks(ssh_.get(), &server_callbacks_);
  ssh_set_auth_methods(ssh_.get(), SSH_AUTH_METHOD_PUBLICKEY);
  ssh_set_blocking(ssh_.get(), 0);
  thread_ = std::jthread([this] { run(); });
}

void ServerConnection::hang_up() { ::shutdown(socket_.get(), SHUT_RDWR); }

void ServerConnection::run() {
  std::string farewell = "the session has ended";
  try {
    if (open_subsystem()) converse();
  } catch (const std::exception& error) {
    farewell = error.what();
  }
  if (channel_ != nullptr) ssh_channel_close(channel_);
  flush();
  if (event_) ssh_event_remove_session(event_.get(), ssh_.get());
  ssh_session_set_disconnect_message(ssh_.get(), farewell.c_str());
  ssh_disconnect(ssh_.get());
  finished_ = true;
  hang_up();
}

bool ServerConnection::has_output() const {
  return (ssh_get_poll_flags(ssh_.get()) & SSH_WRITE_PENDING) != 0;
}

// After a failed write, libssh's own waits go on for a socket that it has closed. So the waiting is done
// here.
bool ServerConnection::exchange_packets() {
  if (!event_ || ssh_is_connected(ssh_.get()) == 0 || (ssh_get_status(ssh_.get()) & SSH_CLOSED_ERROR) != 0) {
    return false;
  }
  pollfd socket{.fd = socket_.get(), .events = static_cast<short>(has_output() ? POLLIN | POLLOUT : POLLIN)};
  return poll(&socket, 1, -1) > 0 && (socket.revents & (POLLHUP | POLLERR)) == 0 &&
         ssh_event_dopoll(event_.get(), 0) != SSH_ERROR;
}

bool ServerConnection::open_subsystem() {
  int key_exchange = ssh_handle_key_exchange(ssh_.get());
  event_.reset(ssh_event_new());
  if (ssh_event_add_session(event_.get(), ssh_.get()) != SSH_OK) return false;
  while (key_exchange == SSH_AGAIN && exchange_packets()) key_exchange = ssh_handle_key_exchange(ssh_.get());
  while (key_exchange == SSH_OK && !subsystem_started_ && exchange_packets()) continue;
  return subsystem_started_;
}

void ServerConnection::converse() {
  ServerSession session(device_, login_, [this] { hang_up(); });
  if (!send(session.hello())) return;
  if (!ServerSession::is_hello(receive().value_or(""))) throw RunError("a session must begin with <hello>");
  established_ = true;
  while (!session.closed()) {
    const auto request = receive();
    if (!request || !send(session.answer(*request))) return;
  }
}

std::optional<std::string> ServerConnection::receive() {
  std::array<char, 64 << 10> buffer;
  while (true) {
    if (auto message = reader_.next()) return message;
    const int size = ssh_channel_read_timeout(channel_, buffer.data(), buffer.size(), 0, 0);
    if (size > 0) {
      reader_.feed({buffer.data(), static_cast<size_t>(size)});
    } else if (size == SSH_ERROR || ssh_channel_is_eof(channel_) != 0 || !exchange_packets()) {
      return std::nullopt;
    }
  }
}

bool ServerConnection::send(std::string_view message) {
  const std::string framed = frame_message(message);
  for (std::string_view rest = framed; !rest.empty();) {
    const int size = ssh_channel_write(channel_, rest.data(), rest.size());
    if (size < 0 || (size == 0 && !exchange_packets())) return false;
    rest.remove_prefix(size);
  }
  return flush();
}

bool ServerConnection::flush() {
  while (has_output()) {
    if (!exchange_packets()) return false;
  }
  return true;
}

int ServerConnection::check_key(ssh_session, const char* user, ssh_key key, char signature_state,
                                void* self) {
  auto& connection = *static_cast<ServerConnection*>(self);
  const bool authorized = std::ranges::any_of(connection.authorized_keys_, [key](const SshKey& other) {
    return ssh_key_cmp(key, other.get(), SSH_KEY_CMP_PUBLIC) == 0;
  });
  if (!authorized) return SSH_AUTH_DENIED;
  // Without a signature, the client only asks whether this key would do.
  if (signature_state == SSH_PUBLICKEY_STATE_NONE) return SSH_AUTH_SUCCESS;
  if (signature_state != SSH_PUBLICKEY_STATE_VALID) return SSH_AUTH_DENIED;
  connection.authenticated_ = true;
  connection.login_.user = user;
  return SSH_AUTH_SUCCESS;
}

ssh_channel ServerConnection::open_channel(ssh_session session, void* self) {
  auto& connection = *static_cast<ServerConnection*>(self);
  if (!connection.authenticated_ || connection.channel_ != nullptr) return nullptr;
  connection.channel_ = ssh_channel_new(session);
  ssh_set_channel_callbacks(connection.channel_, &connection.channel_callbacks_);
  return connection.channel_;
}

int ServerConnection::start_subsystem(ssh_session, ssh_channel, const char* name, void* self) {
  if (std::string_view(name) != "netconf") return SSH_ERROR;
  static_cast<ServerConnection*>(self)->subsystem_started_ = true;
  return SSH_OK;
}

}  // namespace wiremul
