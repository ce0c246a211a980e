#include "controller/machine/port_claims.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <set>

#include "shared/base/error.h"

namespace wiremul {
namespace {

// DPDK opens all ports of a card together, so the card is what a run holds. Empty if there is nothing to
// hold.
std::string device_of(const NicConfig& nic, const Machine& machine) {
  for (const std::string_view key : {",remote=", ",iface="}) {
    const size_t found = nic.vdev.find(key);
    if (found == std::string::npos) continue;
    const size_t name = found + key.size();
    return nic.vdev.substr(name, nic.vdev.find(',', name) - name);
  }
  const std::string address = machine.pci_address_of(nic);
  return address.empty() && nic.mac ? nic.mac->text() : address;
}

// `call` is bind or connect. Gives no descriptor if it fails, and leaves the reason in errno.
FileDescriptor claim_socket(const std::string& device, decltype(::connect) call) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path + 1, sizeof address.sun_path - 1, "wiremul/port/{}", device);
  FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket && call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return FileDescriptor();
  return socket;
}

}  // namespace

std::optional<PortHolder> holder_of(const NicConfig& nic, const Machine& machine) {
  const FileDescriptor socket = claim_socket(device_of(nic, machine), ::connect);
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!socket || ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  if (machine.line(fmt::format("/proc/{}/cgroup", peer.pid), "0::")
          .ends_with("/wiremul-controller.service")) {
    return PortHolder{fmt::format("the wiremul service (pid {})", peer.pid),
                      "use its HTTP API, or run: sudo systemctl stop wiremul.target"};
  }
  return PortHolder{fmt::format("another run of wiremul (pid {})", peer.pid), "wait for it, or stop it"};
}

std::vector<FileDescriptor> claim_ports(const Config& config, const Machine& machine) {
  std::vector<FileDescriptor> claims;
  std::set<std::string> claimed{""};
  for (const NicConfig& nic : config.nics) {
    const std::string device = device_of(nic, machine);
    if (!claimed.insert(device).second) continue;
    const FileDescriptor& socket = claims.emplace_back(claim_socket(device, ::bind));
    if (socket && ::listen(socket.get(), SOMAXCONN) == 0) continue;
    if (errno != EADDRINUSE) throw RunError("cannot claim nic {}: {}", nic.name, std::strerror(errno));
    const PortHolder holder = holder_of(nic, machine).value_or(PortHolder{"another run", "try again"});
    throw RunError("{} holds nic {} ({}); {}", holder.who, nic.name, device, holder.cure);
  }
  return claims;
}

}  // namespace wiremul
