#include "soft_switch/p4/local_ports.h"

#include <fmt/core.h>
#include <rte_eth_ring.h>

#include "shared/base/prefetch.h"
#include "shared/dpdk/eal.h"
#include "soft_switch/p4/outbox.h"

namespace wiremul::switchml {
namespace {

constexpr uint32_t kCellsAhead = 3;

std::vector<Endpoint> local_endpoints(const SwitchMlConfig& config) {
  std::vector<Endpoint> endpoints;
  for (const WorkerEntry& worker : std::span(config.workers).last(config.local_workers)) {
    endpoints.push_back(worker.endpoint);
  }
  return endpoints;
}

rte_ring* create_frame_ring(const std::string& name) {
  return check_dpdk(rte_ring_create(name.c_str(), FrameRing::kCells, SOCKET_ID_ANY,
                                    RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ),
                    "create a ring");
}

}  // namespace

LocalPorts::LocalPorts(const SwitchMlConfig& config, rte_mempool* pool)
    : file_(config.shared_memory, config.endpoint, config.workers.size() - config.local_workers,
            local_endpoints(config)),
      pool_(pool),
      frames_(FrameRing::kCells) {
  for (uint32_t index = 0; index < config.local_workers; ++index) {
    const std::string name = fmt::format("local{}", index);
    const End& end = ends_.emplace_back(
        End{file_.board().cables[index], create_frame_ring(name + "-in"), create_frame_ring(name + "-out")});
    const int id = rte_eth_from_rings(name.c_str(), &end.in, 1, &end.out, 1, 0);
    if (id < 0) throw_dpdk_error(last_dpdk_error(), "create a port for a local worker");
    ports_.emplace_back(id, name, PortQueues{}, pool);
  }
}

void LocalPorts::receive(uint32_t burst) {
  for (const End& end : ends_) {
    FrameRing& ring = end.cable.to_switch;
    uint32_t read = ring.read.load(std::memory_order_relaxed);
    const uint32_t count =
        std::min({ring.written.load(std::memory_order_acquire) - read, burst, rte_ring_free_count(end.in)});
    if (count == 0 || rte_pktmbuf_alloc_bulk(pool_, frames_.data(), count) != 0) continue;
    const uint32_t end_of_burst = read + count;
    uint32_t fetched = read;
    for (rte_mbuf* frame : Frames(frames_).first(count)) {
      for (; fetched != end_of_burst && fetched - read <= kCellsAhead; ++fetched)
        prefetch_bytes(&ring.cell(fetched), sizeof(FrameRing::Cell));
      const std::span<const std::byte> bytes = ring.cell(read++).bytes();
      frame->data_off += Outbox::kEntryAlignment;
      frame->pkt_len = frame->data_len = bytes.size();
      std::memcpy(bytes_of(frame), bytes.data(), bytes.size());
    }
    ring.read.store(read, std::memory_order_release);
    rte_ring_enqueue_bulk(end.in, reinterpret_cast<void**>(frames_.data()), count, nullptr);
  }
}

void LocalPorts::transmit() {
  for (const End& end : ends_) {
    const Frames frames(
        frames_.data(),
        rte_ring_dequeue_burst(end.out, reinterpret_cast<void**>(frames_.data()), frames_.size(), nullptr));
    if (frames.empty()) continue;
    FrameRing& ring = end.cable.to_worker;
    uint32_t written = ring.written.load(std::memory_order_relaxed);
    const uint32_t full = ring.read.load(std::memory_order_acquire) + FrameRing::kCells;
    for (const rte_mbuf* frame : frames) {
      if (written != full && frame->pkt_len <= sizeof(FrameRing::Cell::frame))
        ring.put(written++, {bytes_of(frame), frame->data_len});
    }
    ring.publish(written);
    end.cable.worker_bell.ring();
    free_frames(frames);
  }
}

}  // namespace wiremul::switchml
