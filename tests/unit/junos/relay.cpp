#include "tests/unit/junos/relay.h"

#include <fcntl.h>
#include <libssh/server.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>

namespace wiremul {

LoopbackPort::LoopbackPort(std::function<void(int)> serve)
    : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int on = 1;
  if (::setsockopt(listener_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      ::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), 8) != 0 ||
      ::getsockname(listener_.get(), generic, &size) != 0) {
    throw RunError("cannot listen on loopback");
  }
  number_ = ntohs(address.sin_port);
  acceptor_ = std::jthread([this, serve = std::move(serve)] {
    while (FileDescriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      servers_.emplace_back([serve, number = socket.get()] {
        serve(number);
        ::shutdown(number, SHUT_RDWR);
      });
      sockets_.push_back(std::move(socket));
    }
  });
}

LoopbackPort::~LoopbackPort() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (const FileDescriptor& socket : sockets_) ::shutdown(socket.get(), SHUT_RDWR);
}

Relay::Relay(const TestSwitch& target, Behaviour behaviour)
    : target_(target), behaviour_(std::move(behaviour)), port_([this](int socket) { serve(socket); }) {
  home.write(".ssh/known_hosts", fmt::format("[127.0.0.1]:{} {}\n", port_.number(), host_keys_.public_key));
}

SwitchEntry Relay::entry() const {
  return {.name = "sw1", .host = "127.0.0.1", .port = port_.number(), .user = "tester"};
}

std::unique_ptr<ManagedSwitch> Relay::connect(SwitchOptions options) const {
  SwitchEntry with_password = entry();
  with_password.password_file = home.write("password", kPassword);
  return std::make_unique<ManagedSwitch>(with_password, std::move(options));
}

void Relay::serve(int socket) {
  const Handle<ssh_bind_struct, ssh_bind_free> bind(ssh_bind_new());
  const Handle<ssh_session_struct, ssh_free> session(ssh_new());
  ssh_bind_options_set(bind.get(), SSH_BIND_OPTIONS_IMPORT_KEY,
                       import_private_key(host_keys_.private_key).release());
  if (ssh_bind_accept_fd(bind.get(), session.get(), ::fcntl(socket, F_DUPFD_CLOEXEC, 0)) != SSH_OK) return;
  ssh_set_auth_methods(session.get(),
                       behaviour_.interactive ? SSH_AUTH_METHOD_INTERACTIVE : SSH_AUTH_METHOD_PASSWORD);
  if (ssh_handle_key_exchange(session.get()) != SSH_OK) return;
  if (ssh_channel channel = admit(session.get())) converse(channel);
}

ssh_channel Relay::admit(ssh_session session) const {
  ssh_channel channel = nullptr;
  while (const Handle<ssh_message_struct, ssh_message_free> owner{ssh_message_get(session)}) {
    ssh_message message = owner.get();
    const auto is = [&](int type, int subtype) {
      return ssh_message_type(message) == type && ssh_message_subtype(message) == subtype;
    };
    const char* password = "";
    if (is(SSH_REQUEST_AUTH, SSH_AUTH_METHOD_PASSWORD)) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
      password = ssh_message_auth_password(message);
#pragma GCC diagnostic pop
    } else if (is(SSH_REQUEST_AUTH, SSH_AUTH_METHOD_INTERACTIVE)) {
      if (ssh_message_auth_kbdint_is_response(message) == 0) {
        const char* prompt = "Password:";
        char echo = 0;
        ssh_message_auth_interactive_request(message, "", "", 1, &prompt, &echo);
        continue;
      }
      password = ssh_userauth_kbdint_getanswer(session, 0);
    }
    if (std::string_view(password) == kPassword) {
      ssh_message_auth_reply_success(message, 0);
    } else if (is(SSH_REQUEST_CHANNEL_OPEN, SSH_CHANNEL_SESSION)) {
      channel = ssh_message_channel_request_open_reply_accept(message);
    } else if (is(SSH_REQUEST_CHANNEL, SSH_CHANNEL_REQUEST_SUBSYSTEM) && behaviour_.offers_netconf) {
      ssh_message_channel_request_reply_success(message);
      return channel;
    } else {
      ssh_message_reply_default(message);
    }
  }
  return nullptr;
}

void Relay::converse(ssh_channel channel) {
  std::unique_ptr<NetconfSession> behind = target_.open_session();
  const auto send = [&](const std::string& message) {
    const std::string framed = frame_message(message);
    ssh_channel_write(channel, framed.data(), framed.size());
  };
  send(fmt::format("<hello><session-id>{}</session-id></hello>", behind->id()));
  MessageReader reader;
  std::array<char, 4096> block;
  for (int length = 0; (length = ssh_channel_read_timeout(channel, block.data(), block.size(), 0, -1)) > 0;) {
    reader.feed({block.data(), static_cast<size_t>(length)});
    while (const auto message = reader.next()) {
      if (!message->starts_with("<rpc")) continue;
      const size_t start = message->find('>') + 1;
      const std::string request = message->substr(start, message->rfind('<') - start);
      if (request == "<close-session/>") return;
      const Forward forward = [&] {
        const std::scoped_lock lock(mutex_);
        if (ghost_ && request.starts_with(fmt::format("<kill-session><session-id>{}<", ghost_->id()))) {
          ghost_.reset();
          return std::string("<rpc-reply><ok/></rpc-reply>");
        }
        return behind->call(request, {std::chrono::seconds(30), OnInterrupt::go_on});
      };
      const auto reply = behaviour_.meddler ? behaviour_.meddler(request, forward) : forward();
      if (!reply) {
        const std::scoped_lock lock(mutex_);
        if (behaviour_.leaves_ghosts) ghost_ = std::move(behind);
        return;
      }
      if (!reply->empty()) send(*reply);
    }
  }
}

}  // namespace wiremul
