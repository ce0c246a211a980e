// An ordinary UDP socket, which needs no privileges. The kernel finds the switch's MAC address by ARP.
#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include "allreduce/link.h"
#include "shared/base/error.h"
#include "shared/base/handle.h"
#include "shared/switchml/packet.h"

namespace wiremul::allreduce {
namespace {

// The arguments of sendmmsg or recvmmsg.
struct MessageBatch {
  static constexpr size_t kSize = 64;
  static constexpr size_t kLongest = switchml::data_bytes(switchml::kManyEntries);

  struct alignas(64) Buffer {
    std::array<std::byte, 64 - sizeof(switchml::DataHeader)> gap;  // So that entries start a cache line.
    std::array<std::byte, kLongest> payload;
  };

  MessageBatch() {
    for (size_t index = 0; index < kSize; ++index) {
      pieces[index] = {buffers[index].payload.data(), kLongest};
      messages[index].msg_hdr = {.msg_name = &peers[index],
                                 .msg_namelen = sizeof(sockaddr_in),
                                 .msg_iov = &pieces[index],
                                 .msg_iovlen = 1};
    }
  }

  std::array<Buffer, kSize> buffers{};
  std::array<sockaddr_in, kSize> peers{};
  std::array<iovec, kSize> pieces{};
  std::array<mmsghdr, kSize> messages{};
};

class SocketLink final : public Link {
 public:
  explicit SocketLink(const Options& options)
      : switch_name_(options.switch_ip), socket_(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
    if (::inet_pton(AF_INET, options.switch_ip.c_str(), &switch_ip_) != 1) {
      throw InputError("the switch's address, {}, is not an IPv4 address; write it as 10.0.0.254",
                       switch_name_);
    }
    if (!socket_) throw RunError("cannot open a UDP socket: {}", std::strerror(errno));
    const std::string& interface = options.interface;
    if (!interface.empty() &&
        ::setsockopt(socket_.get(), SOL_SOCKET, SO_BINDTODEVICE, interface.data(), interface.size()) != 0) {
      throw InputError("cannot use the interface {}: {}; see ip link", interface, std::strerror(errno));
    }
    // Room for a window and its duplicates, as far as net.core.rmem_max allows.
    const int bytes = std::max(options.window, 128) * 4096;
    for (const int buffer : {SO_RCVBUF, SO_SNDBUF}) {
      ::setsockopt(socket_.get(), SOL_SOCKET, buffer, &bytes, sizeof bytes);
    }
    const sockaddr_in own{.sin_family = AF_INET, .sin_port = htons(options.port)};
    if (::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0) {
      throw RunError("cannot use UDP port {}: {}; workers on one machine each need an interface of their own",
                     options.port, std::strerror(errno));
    }
  }

  std::byte* prepare(uint16_t switch_port, size_t bytes) override {
    if (prepared_ == MessageBatch::kSize) flush();
    out_.peers[prepared_] = {.sin_family = AF_INET, .sin_port = htons(switch_port), .sin_addr = switch_ip_};
    out_.pieces[prepared_].iov_len = bytes;
    return out_.buffers[prepared_++].payload.data();
  }

  void flush() override {
    const size_t count = std::exchange(prepared_, 0);
    for (size_t done = 0; done < count;) {
      const int sent = ::sendmmsg(socket_.get(), &out_.messages[done], count - done, 0);
      if (sent < 0 && (errno == ENOBUFS || errno == EINTR)) return;
      if (sent < 0) {
        throw RunError("cannot send to the switch at {}: {}; check the interface's address and routes",
                       switch_name_, std::strerror(errno));
      }
      done += sent;
    }
  }

  std::span<const Datagram> receive() override {
    const int count =
        ::recvmmsg(socket_.get(), in_.messages.data(), MessageBatch::kSize, MSG_DONTWAIT, nullptr);
    size_t kept = 0;
    for (int index = 0; index < count; ++index) {
      if (in_.peers[index].sin_addr.s_addr != switch_ip_.s_addr) continue;
      received_[kept++] = {ntohs(in_.peers[index].sin_port),
                           std::span(in_.buffers[index].payload).first(in_.messages[index].msg_len)};
    }
    return std::span(received_).first(kept);
  }

  void wait(std::chrono::nanoseconds longest) override {
    pollfd readable{.fd = socket_.get(), .events = POLLIN};
    ::poll(&readable, 1, std::chrono::ceil<std::chrono::milliseconds>(longest).count());
  }

 private:
  std::string switch_name_;
  in_addr switch_ip_{};
  FileDescriptor socket_;
  MessageBatch out_;
  MessageBatch in_;
  size_t prepared_ = 0;
  std::array<Datagram, MessageBatch::kSize> received_{};
};

}  // namespace

std::unique_ptr<Link> open_socket_link(const Options& options) {
  return std::make_unique<SocketLink>(options);
}

}  // namespace wiremul::allreduce
