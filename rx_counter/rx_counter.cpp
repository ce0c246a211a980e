#include "rx_counter/rx_counter.h"

#include <rte_ethdev.h>

#include <utility>
#include <vector>

#include "shared/dpdk/frames.h"
#include "shared/dpdk/objects.h"
#include "shared/wire/register_frame.h"

namespace wiremul {
namespace {

class RxCounter final : public Stage {
 public:
  RxCounter(Contract& contract, uint32_t index)
      : contract_(contract),
        settings_(contract.settings),
        station_(contract.station(StageKind::rx, index)),
        sheets_(find_sheets(index)) {
    uint32_t first_owner = 0;
    for (const HostPort& port : std::span(settings_.nics).first(settings_.nic_count)) {
      for (uint16_t queue = 0; queue < port.rx_queues; ++queue) {
        if ((first_owner + queue) % settings_.rx_counters == index) queues_.push_back({port.id, queue});
      }
      first_owner += port.rx_queues;
    }
  }

  bool poll() override {
    uint32_t received = 0;
    for (const Queue& queue : queues_) {
      uint32_t count = 0;
      do {
        count = rte_eth_rx_burst(queue.port, queue.queue, burst_.data(), settings_.burst);
        for (Frames rest = Frames(burst_).first(count); !rest.empty();) rest = rest.subspan(take_run(rest));
        free_frames(Frames(burst_).first(count));
        received += count;
      } while (count == settings_.burst && received < settings_.window * settings_.lanes);
    }
    if (received == 0) return false;
    count_up(station_.frames, received);
    for (; credited_lanes_ != 0; credited_lanes_ &= credited_lanes_ - 1) {
      contract_.station(StageKind::tx, std::countr_zero(credited_lanes_)).bell.ring();
    }
    if (std::exchange(part_ended_, false)) contract_.controller_bell.ring();
    return true;
  }

  bool waits_unrung() const override {
    const auto awaited = [](const Lane& lane) { return lane.sent > lane.acknowledged; };
    return !queues_.empty() && contract_.embedded.count == 0 &&
           std::ranges::any_of(std::span(contract_.lanes).first(settings_.lanes), awaited);
  }

 private:
  struct Queue {
    uint16_t port;
    uint16_t queue;
  };

  // Takes the first frame and those after it that belong to the same part, and says how many they are.
  size_t take_run(Frames frames) {
    const std::byte* first = bytes_of(frames.front());
    const Mac destination = load_mac(first);
    const Stamp stamp = stamp_of(first);
    const uint32_t address =
        settings_.payloads ? register_at(address_of(destination)) : address_of(destination);
    const uint32_t slot_index = address / kSlotCounters;
    if (kOurDestinations.contains(destination) && stamp.type == Stamp{}.type &&
        stamp.lane < settings_.lanes) {
      if (slot_index < kSlots &&
          stamp.epoch == contract_.slots[slot_index].epoch.load(std::memory_order_acquire)) {
        const Slot& slot = contract_.slots[slot_index];
        uint64_t* words = open_sheet(slot_index, stamp.epoch);
        const size_t count = settings_.payloads ? take_reply(frames.front(), address % kSlotCounters, words)
                                                : tally_run(frames, words);
        const uint64_t sequence = sequence_of(bytes_of(frames[count - 1]));
        acknowledge(stamp.lane, sequence);
        part_ended_ |= slot.sent_epoch == stamp.epoch && sequence >= slot.last_sequence;
        return count;
      }
      if (batch_of(kFenceBase).contains(destination) && stamp.epoch == settings_.fence_epoch) {
        acknowledge(stamp.lane, sequence_of(first));
        part_ended_ = true;
        return 1;
      }
    }
    count_up(station_.ignored, 1);
    return 1;
  }

  uint64_t* open_sheet(uint32_t slot, uint32_t epoch) {
    Sheet& sheet = sheets_[slot];
    if (sheet.epoch.load(std::memory_order_relaxed) != epoch) {
      std::fill_n(sheet.words.begin(), contract_.slots[slot].counters.load(), 0);
      sheet.epoch.store(epoch, std::memory_order_release);
    }
    return sheet.words.data();
  }

  // All frames are read before any tally is written. Where speculative store bypass is off, each write
  // would otherwise hold up the reading of the next frame, which is rarely in the first-level cache.
  static size_t tally_run(Frames frames, uint64_t* words) {
    const std::byte* first = bytes_of(frames.front());
    const uint64_t first_of_slot = load_mac(first).value / kSlotCounters * kSlotCounters;
    const uint32_t offset = stamp_offset(first);
    const auto stamp = load<uint64_t>(first + offset);
    std::array<uint64_t, kMaxBurst> additions;
    std::array<uint16_t, kMaxBurst> counters;
    size_t count = 0;
    for (; count < frames.size(); ++count) {
      prefetch_ahead(frames, count);
      const std::byte* bytes = bytes_of(frames[count]);
      const uint64_t counter = load_mac(bytes).value - first_of_slot;
      if (counter >= kSlotCounters || load<uint64_t>(bytes + offset) != stamp) break;
      counters[count] = counter;
      additions[count] = Sheet::kOneFrame + frames[count]->pkt_len;
    }
    size_t at = 0;
    for (; at + 4 <= count; at += 4) {
      const std::array targets{&words[counters[at]], &words[counters[at + 1]], &words[counters[at + 2]],
                               &words[counters[at + 3]]};
      *targets[0] += additions[at];
      *targets[1] += additions[at + 1];
      *targets[2] += additions[at + 2];
      *targets[3] += additions[at + 3];
    }
    for (; at < count; ++at) words[counters[at]] += additions[at];
    return count;
  }

  // A read that the network repeats is answered with zeros, so replies are merged by OR: that also makes a
  // repeated reply harmless.
  static size_t take_reply(const rte_mbuf* frame, uint32_t first, uint64_t* words) {
    const std::byte* bytes = bytes_of(frame);
    if (frame->data_len >= kRegisterFrameBytes && operation_of(bytes) == RegisterOperation::reply &&
        first + kPayloadRegisters <= kSlotCounters) {
      for (uint32_t at = 0; at < kPayloadRegisters; ++at) {
        words[first + at] |=
            __builtin_bswap64(load<uint64_t>(bytes + kPayloadOffset + at * sizeof(uint64_t)));
      }
    }
    return 1;
  }

  void acknowledge(uint32_t lane, uint64_t sequence) {
    std::atomic<uint64_t>& acknowledged = contract_.lanes[lane].acknowledged;
    uint64_t known = acknowledged.load(std::memory_order_relaxed);
    while (known < sequence && !acknowledged.compare_exchange_weak(known, sequence)) {
    }
    credited_lanes_ |= 1u << lane;
  }

  Contract& contract_;
  const Settings settings_;
  Station& station_;
  std::span<Sheet, kSlots> sheets_;
  std::vector<Queue> queues_;
  std::array<rte_mbuf*, kMaxBurst> burst_{};
  uint32_t credited_lanes_ = 0;
  bool part_ended_ = false;
};

}  // namespace

std::unique_ptr<Stage> make_rx_counter(Contract& contract, uint32_t index) {
  return std::make_unique<RxCounter>(contract, index);
}

void run_rx_counter(Contract& contract, uint32_t index) {
  run_stage(*make_rx_counter(contract, index), contract, contract.station(StageKind::rx, index));
}

}  // namespace wiremul
