#include "controller/readout/receiver_readout.h"

#include <algorithm>

#include "shared/wire/register_frame.h"

namespace wiremul {
namespace {

// One being sent, one being planned, and one waiting while the controller decodes.
constexpr uint32_t kPartsPerLane = 3;
static_assert(kPartsPerLane * kMaxLanes <= kSlots);
// For a frame that a later one overtook.
constexpr auto kGrace = std::chrono::microseconds(300);

class ReceiverReadout final : public Readout {
 public:
  ReceiverReadout(const Wiring& wiring, const Calibration& calibration)
      : wiring_(wiring),
        byte_offsets_(calibration.byte_offsets),
        slots_(kPartsPerLane * wiring.lanes.count()) {}

  bool counters_are_scarce() const override { return false; }

  std::optional<Seat> offer(const Demand& demand) override {
    // Slot s serves lane s % lanes, and the least busy lane goes first.
    const uint32_t lanes = wiring_.lanes.count();
    const uint32_t lane =
        std::min_element(parts_on_lane_.begin(), parts_on_lane_.begin() + lanes) - parts_on_lane_.begin();
    for (uint32_t slot = lane; slot < slots_.size(); slot += lanes) {
      if (slots_[slot].occupied) continue;
      Seat seat{.slot = slot,
                .lane = lane,
                .route = route_for(demand.label, lane),
                .counters = in_registers() ? kSlotOutputRegisters : kSlotCounters};
      seat.delivery = wiring_.deliveries[seat.route];
      seat.delivery.first_address = (in_registers() ? kRegisterBase : 0) + slot * kSlotCounters;
      return seat;
    }
    return std::nullopt;
  }

  void occupy(const Seat& seat) override {
    slots_[seat.slot] = {.occupied = true, .route = seat.route};
    ++parts_on_lane_[seat.lane];
    ++parts_;
  }

  void collect(Referee& referee) override {
    wiring_.lanes.wait_until([&] {
      bool freed = false;
      for (uint32_t slot = 0; slot < slots_.size(); ++slot) {
        if (!slots_[slot].occupied || !wiring_.lanes.settled(slot) || !decide(slot, referee)) continue;
        slots_[slot].occupied = false;
        --parts_on_lane_[slot % wiring_.lanes.count()];
        freed = true;
      }
      return freed;
    });
  }

 private:
  struct SlotState {
    bool occupied = false;
    size_t route = 0;
    std::optional<Clock::time_point> grace_ends;
  };

  bool in_registers() const { return wiring_.config.pipeline.encoding == EncodingKind::registers; }

  std::span<const Tally> tallies_of(uint32_t slot) {
    wiring_.lanes.read_tallies(slot, tallies_);
    if (in_registers()) {
      tallies_[kFirstOutputRegister].frames = tallies_[kFrameCountRegister].bytes;
      return std::span(tallies_).subspan(kFirstOutputRegister);
    }
    for (Tally& tally : tallies_) tally = as_sent(tally, byte_offsets_[slots_[slot].route]);
    return tallies_;
  }

  size_t route_for(const JobLabel& label, uint32_t lane) const {
    const size_t routes = wiring_.plan.routes.size();
    if (routes == 1 || wiring_.config.network.arrangement == Arrangement::parallel) {
      // A lane pauses to change its route, so it keeps one if there are enough lanes.
      return (wiring_.lanes.count() >= routes ? lane : parts_) % routes;
    }
    const size_t per_switch = routes / wiring_.switches.size();
    return switch_of_layer(label, wiring_.switches.size()) * per_switch + label.layer % per_switch;
  }

  bool decide(uint32_t slot, Referee& referee) {
    SlotState& state = slots_[slot];
    if (state.grace_ends && Clock::now() < *state.grace_ends) return false;
    if (referee.accept(slot, tallies_of(slot))) return true;
    if (!state.grace_ends) {
      state.grace_ends = Clock::now() + kGrace;
      return false;
    }
    referee.reject(slot);
    return true;
  }

  const Wiring& wiring_;
  std::vector<int> byte_offsets_;
  std::vector<SlotState> slots_;
  std::array<uint32_t, kMaxLanes> parts_on_lane_{};
  size_t parts_ = 0;
  std::vector<Tally> tallies_;
};

}  // namespace

std::unique_ptr<Readout> make_receiver_readout(const Wiring& wiring, const Calibration& calibration) {
  return std::make_unique<ReceiverReadout>(wiring, calibration);
}

}  // namespace wiremul
