#include "tx_worker/tx_worker.h"

#include <rte_ethdev.h>
#include <rte_ring_peek_zc.h>

#include "shared/base/pacer.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/recorder.h"
#include "shared/wire/frame.h"

namespace wiremul {
namespace {

using namespace std::chrono_literals;

// A frame is overdue after many round trips of a switch. Unanswered fences then come ever more rarely.
constexpr Clock::duration kFirstFence = 200us;
constexpr Clock::duration kRarestFence = 50ms;
constexpr uint32_t kPacedBurst = 32;

class TxWorker final : public Stage {
 public:
  TxWorker(Contract& contract, uint32_t lane)
      : contract_(contract),
        settings_(contract.settings),
        index_(lane),
        lane_(contract.lanes[lane]),
        descriptors_(find_descriptor_ring(lane)),
        payloads_(settings_.payloads ? find_payload_ring(lane) : nullptr),
        pool_(find_frame_pool(lane)),
        recorder_(contract) {}

  bool poll() override {
    bool worked = false;
    for (uint32_t sent = 0; sent < settings_.window; sent += settings_.burst) {
      if ((unsent_.empty() && !build_burst()) || !send_burst()) break;
      worked = true;
    }
    if (worked) {
      fence_due_.reset();
    } else if (!send_fence_if_due()) {
      return false;
    }
    ring_neighbours();
    return worked;
  }

  bool waits_unrung() const override { return !unsent_.empty() || chunk_.frames != 0 || in_flight() != 0; }

 private:
  uint64_t in_flight() const {
    return settings_.frames_return
               ? sequence_ - std::min(sequence_, lane_.acknowledged.load(std::memory_order_acquire))
               : 0;
  }

  bool take_chunk() {
    uint32_t word = 0;
    while (chunk_.frames == 0 && rte_ring_sc_dequeue_elem(descriptors_, &word, sizeof word) == 0) {
      chunk_ = std::bit_cast<ChunkHeader>(word);
      if (!chunk_.last) continue;
      Slot& slot = contract_.slots[chunk_.slot];
      slot.last_sequence.store(sequence_ + chunk_.frames, std::memory_order_relaxed);
      slot.sent_epoch.store(slot.epoch, std::memory_order_release);
      if (chunk_.frames == 0) contract_.controller_bell.ring();
    }
    return chunk_.frames != 0;
  }

  // Credits rely on frames keeping their order, which they do only within one route.
  bool enter_route(const Delivery& next) {
    if ((next.nic != delivery_.nic || next.vlan != delivery_.vlan) && in_flight() != 0) return false;
    delivery_ = next;
    return true;
  }

  // A switch adds payloads at line rate and sends few frames back, so they need no credits.
  bool take_buffers(uint32_t count) {
    auto** buffers = reinterpret_cast<void**>(burst_.data());
    if (payloads_) return rte_ring_sc_dequeue_bulk(payloads_, buffers, count, nullptr) != 0;
    return in_flight() + count <= settings_.window && rte_mempool_get_bulk(pool_, buffers, count) == 0;
  }

  bool build_burst() {
    if (!take_chunk()) return false;
    Slot& slot = contract_.slots[chunk_.slot];
    if (!enter_route(slot.part.delivery)) return false;
    const bool paced = delivery_.ns_per_frame > 0 || delivery_.ns_per_byte > 0;
    const auto now = paced ? Clock::now() : Clock::time_point{};
    if (paced && !pacer_.allows(now)) return false;

    const uint32_t count =
        std::min<uint32_t>(chunk_.frames, paced ? std::min(kPacedBurst, settings_.burst) : settings_.burst);
    if (rte_ring_count(descriptors_) < count || !take_buffers(count)) return false;
    const uint64_t bytes = write_frames(slot.epoch, count);
    chunk_.frames -= count;
    unsent_ = Frames(burst_).first(count);
    count_up(lane_.written, count);
    count_up(lane_.written_bytes, bytes);
    count_up(slot.frames_sent, count);
    if (contract_.embedded.count == 0) recorder_.record(unsent_);
    if (paced) {
      pacer_.spend(now, std::max(count * delivery_.ns_per_frame,
                                 (bytes + count * kWireOverhead) * delivery_.ns_per_byte));
    }
    return true;
  }

  // The pool is this lane's alone and nobody changes its buffers, so they need no other preparing.
  static void write_frame(rte_mbuf* frame, const FrameWriter& writer, Descriptor descriptor,
                          uint64_t sequence) {
    frame->pkt_len = descriptor.length;
    frame->data_len = descriptor.length;
    frame->data_off = RTE_PKTMBUF_HEADROOM;
    writer.write(fresh_bytes_of(frame), descriptor.counter, sequence);
  }

  uint64_t write_frames(uint32_t epoch, uint32_t count) {
    const FrameWriter writer(destination_of(delivery_.first_address), delivery_.source, delivery_.vlan,
                             {.lane = index_, .probe = delivery_.probe, .epoch = epoch});
    rte_ring_zc_data ring{};
    rte_ring_dequeue_zc_bulk_elem_start(descriptors_, sizeof(Descriptor), count, &ring, nullptr);
    rte_mbuf** frame = burst_.data();
    uint64_t sequence = sequence_;
    uint64_t bytes = 0;
    for (const auto run : {std::span(static_cast<const Descriptor*>(ring.ptr1), ring.n1),
                           std::span(static_cast<const Descriptor*>(ring.ptr2), count - ring.n1)}) {
      const auto write = [&](rte_mbuf* buffer, Descriptor descriptor) {
        write_frame(buffer, writer, descriptor, ++sequence);
        bytes += descriptor.length;
      };
      // Where speculative store bypass is off, a load waits for the address of every store before it.
      size_t at = 0;
      for (; at + 4 <= run.size(); at += 4, frame += 4) {
        const std::array buffers{frame[0], frame[1], frame[2], frame[3]};
        const std::array descriptors{run[at], run[at + 1], run[at + 2], run[at + 3]};
        write(buffers[0], descriptors[0]);
        write(buffers[1], descriptors[1]);
        write(buffers[2], descriptors[2]);
        write(buffers[3], descriptors[3]);
      }
      for (; at < run.size(); ++at) write(*frame++, run[at]);
    }
    rte_ring_dequeue_zc_elem_finish(descriptors_, count);
    sequence_ = sequence;
    return bytes;
  }

  uint16_t transmit(Frames frames) const {
    return rte_eth_tx_burst(settings_.nics[delivery_.nic].id, index_, frames.data(), frames.size());
  }

  bool send_burst() {
    const uint16_t sent = transmit(unsent_);
    unsent_ = unsent_.subspan(sent);
    count_up(lane_.sent, sent);
    count_up(contract_.station(StageKind::tx, index_).frames, sent);
    if (!settings_.frames_return && chunk_.last && chunk_.frames == 0) contract_.controller_bell.ring();
    return sent != 0;
  }

  // If a lane's last frames are lost, nothing later reveals it. A fence does: it carries only the sequence.
  bool send_fence_if_due() {
    if (!unsent_.empty() || in_flight() == 0) return false;
    const auto now = Clock::now();
    if (!fence_due_) fence_due_ = now + (fence_interval_ = kFirstFence);
    rte_mbuf* fence = nullptr;
    if (now < *fence_due_ || rte_mempool_get(pool_, reinterpret_cast<void**>(&fence)) != 0) return false;
    fence_interval_ = std::min(2 * fence_interval_, kRarestFence);
    fence_due_ = now + fence_interval_;
    const FrameWriter writer(destination_of(kFenceBase), delivery_.source, delivery_.vlan,
                             {.lane = index_, .probe = 1, .epoch = settings_.fence_epoch});
    write_frame(fence, writer, {.counter = index_, .length = kLengthOfZero + 1}, sequence_);
    if (transmit({&fence, 1}) == 0) rte_pktmbuf_free(fence);
    return true;
  }

  void ring_neighbours() {
    if (!payloads_ && rte_ring_count(descriptors_) < kDescriptorRingSize / 2)
      contract_.station(StageKind::planner, index_).bell.ring();
    if (contract_.embedded.count != 0) return contract_.station(StageKind::soft_switch, index_).bell.ring();
    for (uint32_t rx = 0; rx < settings_.rx_counters; ++rx) contract_.station(StageKind::rx, rx).bell.ring();
  }

  Contract& contract_;
  const Settings settings_;
  const uint8_t index_;
  Lane& lane_;
  rte_ring* descriptors_;
  rte_ring* payloads_;
  rte_mempool* pool_;
  Recorder recorder_;
  ChunkHeader chunk_{};  // Its `frames` counts down.
  Delivery delivery_;
  uint64_t sequence_ = 0;
  std::array<rte_mbuf*, kMaxBurst> burst_{};
  Frames unsent_;
  Pacer pacer_{20us};
  std::optional<Clock::time_point> fence_due_;
  Clock::duration fence_interval_{};
};

}  // namespace

std::unique_ptr<Stage> make_tx_worker(Contract& contract, uint32_t lane) {
  return std::make_unique<TxWorker>(contract, lane);
}

void run_tx_worker(Contract& contract, uint32_t lane) {
  run_stage(*make_tx_worker(contract, lane), contract, contract.station(StageKind::tx, lane));
}

}  // namespace wiremul
