#include "soft_switch/netconf/server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <list>
#include <thread>

#include "shared/base/clock.h"
#include "shared/base/error.h"
#include "soft_switch/netconf/connection.h"

namespace wiremul {
namespace {

constexpr size_t kMaxServerSessions = 32;
constexpr auto kPauseWithoutDescriptors = std::chrono::milliseconds(50);

using SshBind = Handle<ssh_bind_struct, ssh_bind_free>;

void enable_socket_option(const FileDescriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

// Writes the port that it got into `port`.
FileDescriptor listen_on_loopback(uint16_t& port) {
  FileDescriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  enable_socket_option(socket, SOL_SOCKET, SO_REUSEADDR);
  enable_socket_option(socket, IPPROTO_TCP, TCP_NODELAY);  // Accepted sockets inherit it.
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!socket || bind(socket.get(), generic, size) != 0 || listen(socket.get(), SOMAXCONN) != 0 ||
      getsockname(socket.get(), generic, &size) != 0) {
    throw InputError("the soft switch cannot listen on 127.0.0.1:{}: {}; choose another port", port,
                     std::strerror(errno));
  }
  port = ntohs(address.sin_port);
  return socket;
}

SshBind bind_with_host_key(SshKey key) {
  SshBind bind(ssh_bind_new());
  const bool read_system_configuration = false;
  if (!bind ||
      ssh_bind_options_set(bind.get(), SSH_BIND_OPTIONS_PROCESS_CONFIG, &read_system_configuration) < 0 ||
      ssh_bind_options_set(bind.get(), SSH_BIND_OPTIONS_IMPORT_KEY, key.get()) < 0) {
    throw InputError("libssh cannot serve with this host key; make one with ssh-keygen -t ed25519");
  }
  [[maybe_unused]] ssh_key owned_by_bind = key.release();
  return bind;
}

}  // namespace

class NetconfServer::Listener {
 public:
  Listener(ForwardingPlane& plane, const NetconfServerOptions& options)
      : port_(options.port),
        login_time_(options.login_time),
        socket_(listen_on_loopback(port_)),
        device_(plane, options) {
    for (const std::string& key : options.authorized_keys) authorized_keys_.push_back(import_public_key(key));
    SshKey host_key =
        import_private_key(options.host_key.empty() ? generate_key_pair().private_key : options.host_key);
    public_host_key_ = public_key_text(host_key.get());
    bind_ = bind_with_host_key(std::move(host_key));
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

  ~Listener() {
    device_.hardware.stop();
    thread_.request_stop();
    ::shutdown(socket_.get(), SHUT_RDWR);  // Wakes the thread.
  }

  uint16_t port() const { return port_; }
  const std::string& public_host_key() const { return public_host_key_; }

 private:
  struct Client {
    std::unique_ptr<ServerConnection> connection;
    Clock::time_point login_deadline;
  };

  void run(const std::stop_token& stop) {
    // Signals are for the program's own threads; here an interrupted wait would end a connection.
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    while (!stop.stop_requested()) {
      pollfd listening{.fd = socket_.get(), .events = POLLIN};
      if (poll(&listening, 1, end_late_logins()) > 0 && !stop.stop_requested()) accept_client();
    }
    for (const Client& client : clients_) client.connection->hang_up();
  }

  // Returns the milliseconds until the next login is late, or -1 if none is under way.
  int end_late_logins() {
    for (const Client& client : clients_) {
      if (client.connection->established()) continue;
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(client.login_deadline - Clock::now());
      if (left.count() > 0) return static_cast<int>(left.count());
      client.connection->hang_up();
    }
    return -1;
  }

  void accept_client() {
    clients_.remove_if([](const Client& client) { return client.connection->finished(); });
    FileDescriptor socket(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket && (errno == EMFILE || errno == ENFILE))
      std::this_thread::sleep_for(kPauseWithoutDescriptors);
    if (!socket || clients_.size() == kMaxServerSessions) return;
    try {
      clients_.push_back({std::make_unique<ServerConnection>(bind_.get(), std::move(socket), authorized_keys_,
                                                             device_, ++last_session_id_),
                          Clock::now() + login_time_});
    } catch (const std::exception&) {
      return;  // Out of threads or descriptors: this client sees its connection close, and the others go on.
    }
  }

  uint16_t port_;
  const std::chrono::milliseconds login_time_;
  const FileDescriptor socket_;
  JunosDevice device_;
  std::vector<SshKey> authorized_keys_;
  std::string public_host_key_;
  SshBind bind_;
  int last_session_id_ = 0;
  std::list<Client> clients_;  // Oldest first.
  std::jthread thread_;
};

NetconfServer::NetconfServer(ForwardingPlane& plane, const NetconfServerOptions& options)
    : listener_(std::make_unique<Listener>(plane, options)) {}

NetconfServer::~NetconfServer() = default;

uint16_t NetconfServer::port() const { return listener_->port(); }

const std::string& NetconfServer::public_host_key() const { return listener_->public_host_key(); }

}  // namespace wiremul
