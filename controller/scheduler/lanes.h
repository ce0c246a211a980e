#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "controller/scheduler/job_memory.h"
#include "shared/base/clock.h"
#include "shared/base/error.h"

struct rte_ring;

namespace wiremul {

// Frames went missing for good. Whoever knows the switches can add where.
class FramesLost : public RunError {
  using RunError::RunError;
};

// The controller's end of the contract: it posts parts, and waits for them.
class Lanes {
 public:
  static constexpr Clock::duration kUsualPatience = std::chrono::milliseconds(2500);

  // `watch` throws if a stage has died.
  Lanes(Contract& contract, std::function<void()> watch);

  uint32_t count() const { return contract_.settings.lanes; }
  JobMemory& memory() { return memory_; }
  const Slot& slot(uint32_t index) const { return contract_.slots[index]; }
  // All frames but fences, so far.
  Tally sent() const;

  // Publishes the total, for whoever watches the run.
  void count_resend() { count_up(contract_.resends, 1); }
  uint64_t resends() const { return contract_.resends; }

  void post(uint32_t slot, uint32_t lane, const Part& part, uint32_t counters);
  // Posts a ready list on lane 0.
  void post_listed(uint32_t slot, const Delivery& delivery, std::span<const Descriptor> frames,
                   uint32_t counters);
  // Whether all of its frames have left and, if frames return, have arrived or been lost.
  bool settled(uint32_t slot) const;
  uint64_t frames_sent(uint32_t slot) const { return contract_.slots[slot].frames_sent; }
  // What all RX counters together hold for the slot's part. A register is given as a tally's bytes.
  void read_tallies(uint32_t slot, std::vector<Tally>& tallies) const;

  // Throws on Ctrl-C, if a stage dies, or if frames stop moving for as long as the patience.
  void wait_until(const std::function<bool()>& ready);
  void set_patience(Clock::duration patience) { patience_ = patience; }

  // For whoever watches the run.
  void note_lost(uint32_t slot, uint64_t frames) {
    count_up(contract_.lanes[lane_of_slot_[slot]].lost, frames);
  }

 private:
  struct LaneWatch {
    uint64_t progress = 0;
    Clock::duration stalled{};
  };

  void check_health();

  Contract& contract_;
  std::function<void()> watch_;
  JobMemory memory_;
  std::vector<rte_ring*> part_rings_;
  std::vector<std::span<Sheet, kSlots>> sheets_;
  std::array<uint32_t, kSlots> lane_of_slot_{};
  std::array<LaneWatch, kMaxLanes> lane_watches_{};
  uint32_t epoch_;
  Clock::time_point last_check_;
  Clock::duration patience_ = kUsualPatience;
};

}  // namespace wiremul
