#include "controller/scheduler/lanes.h"

#include <rte_ring.h>

#include <utility>

#include "shared/base/interrupt.h"
#include "shared/dpdk/objects.h"

namespace wiremul {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kHealthInterval = 20ms;

}  // namespace

Lanes::Lanes(Contract& contract, std::function<void()> watch)
    : contract_(contract),
      watch_(std::move(watch)),
      memory_(contract),
      epoch_(contract.settings.fence_epoch) {
  for (uint32_t lane = 0; lane < count(); ++lane) part_rings_.push_back(find_part_ring(lane));
  for (uint32_t rx = 0; rx < contract.settings.rx_counters; ++rx) sheets_.push_back(find_sheets(rx));
}

Tally Lanes::sent() const {
  Tally total;
  for (const Lane& lane : std::span(contract_.lanes).first(count()))
    total += {lane.written, lane.written_bytes};
  return total;
}

void Lanes::post(uint32_t index, uint32_t lane, const Part& part, uint32_t counters) {
  Slot& slot = contract_.slots[index];
  slot.part = part;
  slot.counters = counters;
  slot.frames_sent = 0;
  epoch_ = std::max(epoch_ + 1, 1u);  // Zero is the epoch of a slot that was never used.
  slot.epoch.store(epoch_, std::memory_order_release);
  lane_of_slot_[index] = lane;
  rte_ring_sp_enqueue_elem(part_rings_[lane], &index, sizeof index);  // The ring has room for every slot.
  contract_.station(StageKind::planner, lane).bell.ring();
}

void Lanes::post_listed(uint32_t slot, const Delivery& delivery, std::span<const Descriptor> frames,
                        uint32_t counters) {
  post(slot, 0,
       {.listed = memory_.place(std::as_bytes(frames)),
        .listed_frames = static_cast<uint32_t>(frames.size()),
        .delivery = delivery},
       counters);
}

bool Lanes::settled(uint32_t index) const {
  const Slot& slot = contract_.slots[index];
  const Lane& lane = contract_.lanes[lane_of_slot_[index]];
  return slot.sent_epoch == slot.epoch &&
         (contract_.settings.frames_return ? lane.acknowledged : lane.sent) >= slot.last_sequence;
}

void Lanes::read_tallies(uint32_t index, std::vector<Tally>& tallies) const {
  const Slot& slot = contract_.slots[index];
  tallies.assign(slot.counters, {});
  for (const auto& sheets : sheets_) {
    if (sheets[index].epoch != slot.epoch) continue;
    for (size_t counter = 0; counter < tallies.size(); ++counter) {
      const uint64_t word = sheets[index].words[counter];
      tallies[counter] += contract_.settings.payloads ? Tally{.bytes = word} : Sheet::tally_of(word);
    }
  }
}

void Lanes::wait_until(const std::function<bool()>& ready) {
  check_health();
  while (!ready()) {
    contract_.controller_bell.arm();
    if (ready()) return contract_.controller_bell.disarm();
    contract_.controller_bell.wait(1ms);
    check_health();
  }
}

void Lanes::check_health() {
  throw_if_interrupted();
  const auto now = Clock::now();
  if (now - last_check_ < kHealthInterval) return;
  // Time in which this process did not run, as after Ctrl-Z, is not held against the network.
  const auto waited = std::min(now - std::exchange(last_check_, now), 5 * kHealthInterval);
  watch_();
  const bool returns = contract_.settings.frames_return;
  for (uint32_t index = 0; index < count(); ++index) {
    const Lane& lane = contract_.lanes[index];
    const uint64_t progress = returns ? lane.acknowledged : lane.sent;
    LaneWatch& watch = lane_watches_[index];
    if (progress != watch.progress || progress >= contract_.station(StageKind::planner, index).frames) {
      watch = {progress};
    } else if ((watch.stalled += waited) > patience_) {
      throw FramesLost("the link is down: {} for {:.1f} s",
                       returns && lane.sent > progress ? "no frame came back" : "the port took no frame",
                       std::chrono::duration<double>(watch.stalled).count());
    }
  }
}

}  // namespace wiremul
