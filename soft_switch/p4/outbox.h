#pragma once

#include <algorithm>
#include <vector>

#include "shared/wire/frame.h"
#include "soft_switch/p4/program.h"

namespace wiremul::switchml {

// Gathers the frames for each port, so that they leave in bursts.
class Outbox {
 public:
  // Puts a frame together from headers and spans of bytes. With no buffer left, it is lost.
  template <class... Parts>
  void post(Egress& egress, size_t port, const Parts&... parts) {
    rte_mbuf* frame = rte_pktmbuf_alloc(egress.pool());
    if (!frame) return;
    frame->data_off += kEntryAlignment;
    std::byte* end = bytes_of(frame);
    (append(end, parts), ...);
    const auto length = static_cast<uint32_t>(end - bytes_of(frame));
    if (length < kShortestFrame) std::memset(end, 0, kShortestFrame - length);
    frame->pkt_len = frame->data_len = std::max(length, kShortestFrame);
    forward(port, frame);
  }

  void forward(size_t port, rte_mbuf* frame) {
    if (port >= waiting_.size()) waiting_.resize(port + 1);
    waiting_[port].push_back(frame);
  }

  void send(Egress& egress) {
    for (size_t port = 0; port < waiting_.size(); ++port) {
      if (!waiting_[port].empty()) egress.send(port, waiting_[port]);
      waiting_[port].clear();
    }
  }

  // A frame that starts this far into a cache line has its entries at the start of the next.
  static constexpr uint16_t kEntryAlignment = 12;

 private:
  static void append(std::byte*& end, std::span<const std::byte> bytes) {
    // GCC 12 makes a loop over bytes of std::ranges::copy.
    end = std::copy(bytes.begin(), bytes.end(), end);
  }
  template <class Header>
  static void append(std::byte*& end, const Header& header) {
    store(end, header);
    end += sizeof header;
  }

  std::vector<std::vector<rte_mbuf*>> waiting_;
};

}  // namespace wiremul::switchml
