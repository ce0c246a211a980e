#include "controller/junos/ssh_session.h"

#include <fcntl.h>
#include <poll.h>

#include <cstdlib>

#include "shared/base/files.h"
#include "shared/netconf/ssh_keys.h"

namespace wiremul {
namespace {

constexpr int kNetconfPort = 830;
constexpr size_t kMaxKnownHosts = 64 << 20;

}  // namespace

SshSession::SshSession(const SwitchEntry& entry, const std::optional<PinnedKeys>& pinned,
                       const SshDeadline& deadline)
    : session_(ssh_new()) {
  if (!session_) throw std::bad_alloc();
  configure(entry, pinned.has_value());
  ssh_set_blocking(get(), 0);
  const std::string address = fmt::format("{} port {}", text_of(SSH_OPTIONS_HOST), port());
  if (finish(deadline, "SSH on " + address, SSH_AGAIN, [&] { return ssh_connect(get()); }) != SSH_OK) {
    throw ConnectionLost(
        "cannot connect to {}: {}; check the address, and that the switch has `set system services netconf "
        "ssh`",
        address, ssh_get_error(get()));
  }
  // A worker that inherited the socket would keep the switch's lock alive after our death.
  ::fcntl(ssh_get_fd(get()), F_SETFD, FD_CLOEXEC);
  check_host_key(entry, pinned);
}

void SshSession::set(ssh_options_e option, const void* value) {
  if (ssh_options_set(get(), option, value) == SSH_OK) return;
  throw InputError("bad SSH setting: {}; check the switch's host, port and user", ssh_get_error(get()));
}

std::string SshSession::text_of(ssh_options_e option) const {
  char* text = nullptr;
  if (ssh_options_get(get(), option, &text) != SSH_OK) return {};
  return Handle<char, ssh_string_free_char>(text).get();
}

unsigned SshSession::port() const {
  unsigned number = 0;
  ssh_options_get_port(get(), &number);
  return number;
}

std::string SshSession::user_and_host() const {
  return fmt::format("{}@{}", text_of(SSH_OPTIONS_USER), text_of(SSH_OPTIONS_HOST));
}

void SshSession::configure(const SwitchEntry& entry, bool pinned) {
  const int yes = 1;
  const bool no = false;
  set(SSH_OPTIONS_USER, nullptr);  // The local user.
  set(SSH_OPTIONS_HOST, (entry.host.empty() ? entry.name : entry.host).c_str());
  set(SSH_OPTIONS_PORT, &kNetconfPort);
  if (pinned) {
    set(SSH_OPTIONS_PROCESS_CONFIG, &no);
    set(SSH_OPTIONS_KNOWNHOSTS, "/dev/null");
    set(SSH_OPTIONS_GLOBAL_KNOWNHOSTS, "/dev/null");
  } else {
    if (const char* home = std::getenv("HOME"))
      set(SSH_OPTIONS_SSH_DIR, fmt::format("{}/.ssh", home).c_str());
    if (ssh_options_parse_config(get(), nullptr) != SSH_OK) {
      throw InputError("cannot use ~/.ssh/config: {}; correct that file", ssh_get_error(get()));
    }
  }
  // These come after ~/.ssh/config, so that they win.
  if (entry.port) set(SSH_OPTIONS_PORT, &*entry.port);
  if (!entry.user.empty()) set(SSH_OPTIONS_USER, entry.user.c_str());
  if (!entry.identity_file.empty()) set(SSH_OPTIONS_ADD_IDENTITY, entry.identity_file.c_str());
  if (!entry.known_hosts.empty()) set(SSH_OPTIONS_KNOWNHOSTS, entry.known_hosts.c_str());
  set(SSH_OPTIONS_STRICTHOSTKEYCHECK, &yes);
  set(SSH_OPTIONS_NODELAY, &yes);
}

void SshSession::check_host_key(const SwitchEntry& entry, const std::optional<PinnedKeys>& pinned) const {
  ssh_key offered = nullptr;
  if (ssh_get_server_publickey(get(), &offered) != SSH_OK) throw_lost();
  const SshKey key(offered);
  const std::string fingerprint = fingerprint_of(key.get());
  if (pinned) {
    if (ssh_key_cmp(key.get(), import_public_key(pinned->host_key).get(), SSH_KEY_CMP_PUBLIC) == 0) return;
    throw RunError("the host key {} is not the pinned one; another program answers on port {}", fingerprint,
                   port());
  }

  const ssh_known_hosts_e verdict = ssh_session_is_known_server(get());
  if (verdict == SSH_KNOWN_HOSTS_OK) return;
  std::string file = text_of(SSH_OPTIONS_KNOWNHOSTS);
  if (file.empty()) file = entry.known_hosts.string();
  const std::string host = text_of(SSH_OPTIONS_HOST);
  const std::string known_as = port() == 22 ? host : fmt::format("[{}]:{}", host, port());
  if (verdict == SSH_KNOWN_HOSTS_ERROR) {
    throw InputError("cannot read {}: {}; correct that file", file, ssh_get_error(get()));
  }
  if (verdict == SSH_KNOWN_HOSTS_CHANGED || verdict == SSH_KNOWN_HOSTS_OTHER) {
    throw RunError(
        "its host key {} is not the one in {}, so this may be another machine; if the key really changed, "
        "forget the old one with `ssh-keygen -f {} -R '{}'`",
        fingerprint, file, file, known_as);
  }
  if (std::filesystem::exists(file) && read_file(file, kMaxKnownHosts).find('\r') != std::string::npos) {
    throw InputError("its host key {} is not found in {}, whose CRLF line ends hide keys; run dos2unix on it",
                     fingerprint, file);
  }
  throw RunError(
      "its host key {} is unknown; compare that with the fingerprint on the switch's console, then add this "
      "line to {}:\n{} {}",
      fingerprint, file, known_as, public_key_text(key.get()));
}

void SshSession::wait(const SshDeadline& deadline, std::string_view awaited) const {
  deadline.check(awaited);
  const bool writing = (ssh_get_poll_flags(get()) & SSH_WRITE_PENDING) != 0;
  pollfd socket{ssh_get_fd(get()), static_cast<short>(POLLIN | (writing ? POLLOUT : 0))};
  if (socket.fd < 0) throw_lost();
  ::poll(&socket, 1, kWaitRoundMs);
}

void SshSession::throw_lost() const {
  throw ConnectionLost("the connection dropped; check the management network and the switch's log");
}

}  // namespace wiremul
