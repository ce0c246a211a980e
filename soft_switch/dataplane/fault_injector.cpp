#include "soft_switch/dataplane/fault_injector.h"

#include <numeric>
#include <utility>

#include "shared/wire/frame.h"

namespace wiremul {

FaultInjector::FaultInjector(const Faults& faults, uint64_t stream, rte_mempool* copies)
    : faults_(faults),
      chances_{faults.drop, faults.duplicate, faults.reorder, faults.delay, faults.foreign},
      copies_(copies),
      random_(faults.seed ^ stream << 32) {
  draw_gap();
}

bool FaultInjector::wanted(const Faults& faults) {
  return faults.drop + faults.duplicate + faults.reorder + faults.delay + faults.foreign > 0 ||
         faults.drop_frame || faults.link_down_after;
}

void FaultInjector::draw_gap() {
  const double chance = std::reduce(chances_.begin(), chances_.end());
  if (chance <= 0) {
    frames_until_fault_ = UINT64_MAX;
  } else {
    frames_until_fault_ = chance >= 1 ? 0 : std::geometric_distribution<uint64_t>(chance)(random_);
  }
}

Frames FaultInjector::pass(Frames frames) {
  const bool counts_work = faults_.drop_frame || faults_.link_down_after;
  if (!counts_work && !holds_frames() && frames.size() <= frames_until_fault_) {
    frames_until_fault_ -= frames.size();
    return frames;
  }
  delivered_.clear();
  for (; !delayed_.empty() && delayed_.front().until <= Clock::now(); delayed_.pop_front()) {
    delivered_.push_back(delayed_.front().frame);
  }
  rte_mbuf* overtaken = std::exchange(overtaken_, nullptr);
  for (rte_mbuf* frame : frames) {
    if (counts_work && is_cut_off(frame)) {
      rte_pktmbuf_free(frame);
    } else if (frames_until_fault_-- == 0) {
      spoil(frame);
      draw_gap();
    } else {
      delivered_.push_back(frame);
    }
  }
  if (overtaken) delivered_.push_back(overtaken);
  return delivered_;
}

bool FaultInjector::is_cut_off(const rte_mbuf* frame) {
  const bool works = does_work(bytes_of(frame));
  work_frames_ += works;
  if (faults_.link_down_after && work_frames_ > *faults_.link_down_after) return true;
  return works && faults_.drop_frame == work_frames_ - 1;
}

void FaultInjector::spoil(rte_mbuf* frame) {
  switch (static_cast<Fault>(std::discrete_distribution(chances_.begin(), chances_.end())(random_))) {
    case Fault::drop:
      return rte_pktmbuf_free(frame);
    case Fault::duplicate:
      deliver_copy(frame);
      break;
    case Fault::reorder:
      std::swap(frame, overtaken_);
      break;
    case Fault::delay:
      return delayed_.push_back({Clock::now() + std::chrono::milliseconds(faults_.delay_ms), frame});
    case Fault::foreign:
      deliver_foreign_frame(frame);
      break;
  }
  if (frame) delivered_.push_back(frame);
}

rte_mbuf* FaultInjector::deliver_copy(const rte_mbuf* frame) {
  rte_mbuf* copy = rte_pktmbuf_copy(frame, copies_, 0, UINT32_MAX);
  if (copy) delivered_.push_back(copy);
  return copy;
}

// A broadcast, another protocol to one of our counters, or a frame of ours from some other run.
void FaultInjector::deliver_foreign_frame(const rte_mbuf* model) {
  const rte_mbuf* frame = deliver_copy(model);
  if (!frame) return;
  std::byte* bytes = bytes_of(frame);
  Stamp stamp = stamp_of(bytes);
  const uint64_t kind = random_() % 3;
  if (kind == 0) std::fill_n(bytes, 6, std::byte{0xff});
  if (kind <= 1) stamp.type = __builtin_bswap16(0x88b6);
  stamp.epoch = ~stamp.epoch;
  store(bytes + stamp_offset(bytes), stamp);
}

}  // namespace wiremul
