#include "controller/readout/team_readout.h"

#include <algorithm>
#include <utility>

#include "shared/contract/regions.h"
#include "shared/wire/register_frame.h"

namespace wiremul {
namespace {

// A pass's replies come back without credits, and must fit a port's queue.
constexpr uint32_t kSlotsPerTeamLane = 4;
static_assert(kSlotsPerTeamLane * kMaxLanes <= kSlots && kSlots <= 64);

uint32_t registers_of(const Seat& seat) { return kFirstOutputRegister + seat.counters; }

// All that decides a job's terms, but for its matrices, of which a rank may read only a share.
Digest digest_of_job(const Job& job) {
  Digest digest;
  for (const Sum& sum : job.sums) {
    digest.add(sum.outputs);
    digest.add_bytes(std::as_bytes(sum.rows));
    for (const Addend& addend : sum.addends) {
      const Matrix& matrix = addend.weights;
      digest.add(matrix.type, matrix.columns, addend.weight_scale, addend.limb, addend.least, addend.most);
      with_addresses<const std::byte*>(addend, [&](const std::byte* data, size_t size) {
        const bool in_matrix = data == matrix.data || data == matrix.scales;
        if (data && !(in_matrix && addend.kind == AddendKind::dense)) digest.add_bytes({data, size});
        return data;
      });
    }
  }
  return digest;
}

}  // namespace

TeamReadout::TeamReadout(const Wiring& wiring, Team& team, Traffic& traffic)
    : wiring_(wiring),
      team_(team),
      traffic_(traffic),
      probes_(wiring.lanes.sent()),
      // This also waits for every rank's probes, which clear the registers.
      lanes_(std::ranges::min(team.ranks().gather(wiring.lanes.count()))),
      readings_(kSlotsPerTeamLane * lanes_, std::vector<uint64_t>(kSlotCounters)),
      gains_(readings_.size()) {}

void TeamReadout::begin(const Job& job) {
  label_ = job.label;
  job_digest_ = digest_of_job(job);
}

std::optional<Seat> TeamReadout::offer(const Demand&) {
  const auto slot = static_cast<uint32_t>(seats_.size());
  if (slot == readings_.size()) return std::nullopt;
  Seat seat{.slot = slot,
            .lane = slot % wiring_.lanes.count(),
            .route = 0,
            .delivery = wiring_.deliveries.front(),
            .counters = kSlotOutputRegisters};
  seat.delivery.first_address = kKeptRegisterBase + slot * kSlotCounters;
  return seat;
}

void TeamReadout::collect(Referee& referee) {
  wait_for_seats();
  const std::vector<Planned> plans = combine_plans();
  for (const Seat& seat : seats_) post_read(seat, kKeptRegisterBase);
  wait_for_seats();

  uint64_t failed = 0;
  for (const Seat& seat : seats_)
    failed |= uint64_t{!referee.adds_up(seat.slot, take_gains(seat), plans[seat.slot])} << seat.slot;
  failed = agree(failed);

  for (const Seat& seat : seats_) {
    if ((failed >> seat.slot & 1) == 0) {
      referee.keep(seat.slot, std::span(gains_[seat.slot]).subspan(kFirstOutputRegister));
      continue;
    }
    referee.reject(seat.slot);
    // A rank may have missed a reply, and no longer know what the registers hold.
    post_read(seat, kRegisterBase);
    const uint32_t reads = (registers_of(seat) + kPayloadRegisters - 1) / kPayloadRegisters;
    std::fill_n(readings_[seat.slot].begin(), reads * kPayloadRegisters, 0);
  }
  if (failed != 0) {
    wait_for_seats();
    team_.ranks().barrier();
  }
  seats_.clear();
}

void TeamReadout::wait_for_seats() {
  wiring_.lanes.wait_until([this] {
    return std::ranges::all_of(seats_, [this](const Seat& seat) { return wiring_.lanes.settled(seat.slot); });
  });
}

std::vector<Planned> TeamReadout::combine_plans() {
  struct Share {
    Digest work;
    Planned planned;
  };
  // As many as there are slots, so that even ranks that are out of step send equally much.
  std::vector<Share> own(readings_.size());
  for (const Seat& seat : seats_) {
    const Slot& slot = wiring_.lanes.slot(seat.slot);
    own[seat.slot] = {job_digest_, slot.planned};
    own[seat.slot].work.add(slot.epoch.load(), slot.part.first_output, slot.part.outputs,
                            slot.part.columns.count);
  }
  std::vector<Share> all(own.size() * team_.ranks().size());
  team_.ranks().gather_bytes(std::as_bytes(std::span(own)), std::as_writable_bytes(std::span(all)));

  std::vector<Planned> plans(own.size());
  for (size_t index = 0; index < all.size(); ++index) {
    const size_t slot = index % own.size();
    if (all[index].work != all[slot].work) {
      throw InputError(
          "ranks 0 and {} differ in the inputs of '{}' in layer {}; give every rank the same model, "
          "arguments and version of wiremul",
          index / own.size(), label_.operation, label_.layer);
    }
    plans[slot].frames += all[index].planned.frames;
    plans[slot].checksum += all[index].planned.checksum;
  }
  return plans;
}

void TeamReadout::post_read(const Seat& seat, uint32_t window) {
  Part read{.read_registers = registers_of(seat), .delivery = seat.delivery};
  read.delivery.first_address = window + seat.slot * kSlotCounters;
  wiring_.lanes.post(seat.slot, seat.lane, read, read.read_registers);
}

std::span<const Tally> TeamReadout::take_gains(const Seat& seat) {
  std::vector<Tally>& gains = gains_[seat.slot];
  wiring_.lanes.read_tallies(seat.slot, gains);
  for (size_t index = 0; index < gains.size(); ++index)
    gains[index].bytes -= std::exchange(readings_[seat.slot][index], gains[index].bytes);
  gains[kFirstOutputRegister].frames = gains[kFrameCountRegister].bytes;
  return std::span(gains).subspan(kFirstOutputRegister);
}

uint64_t TeamReadout::agree(uint64_t failed_slots) {
  struct Verdict {
    uint64_t failed_slots;
    Tally sent;
  };
  Tally sent;
  for (const Verdict& verdict : team_.ranks().gather(Verdict{failed_slots, wiring_.lanes.sent() - probes_})) {
    failed_slots |= verdict.failed_slots;
    sent += verdict.sent;
  }
  traffic_.frames = sent.frames;
  traffic_.bytes = sent.bytes;
  return failed_slots;
}

}  // namespace wiremul
