#pragma once

#include <memory>

#include "controller/ranks/team.h"
#include "controller/readout/wiring.h"
#include "controller/scheduler/readout.h"
#include "controller/scheduler/traffic.h"

namespace wiremul {

// Several ranks that add into the same registers. They work in passes, in lock-step, and agree on every
// verdict, so their schedulers cut the same parts whatever their timing:
//
//   add      each rank sends its share of the pass's parts, and waits until the switch has taken it
//   combine  they exchange frame counts and checksums
//   read     each reads the registers without clearing them: a sum is what a register has gained
//   agree    a part stands only if it adds up on every rank; the registers of any other are cleared
class TeamReadout final : public Readout {
 public:
  // After the probes. It keeps the whole team's frames and bytes in `traffic`.
  TeamReadout(const Wiring& wiring, Team& team, Traffic& traffic);

  // The fewest that any rank has.
  uint32_t lanes() const { return lanes_; }
  // Before each job. If ranks' jobs differ, its first pass is an InputError.
  void begin(const Job& job);

  bool counters_are_scarce() const override { return false; }
  std::optional<Seat> offer(const Demand& demand) override;
  void occupy(const Seat& seat) override { seats_.push_back(seat); }
  void collect(Referee& referee) override;

 private:
  void wait_for_seats();
  std::vector<Planned> combine_plans();
  void post_read(const Seat& seat, uint32_t window);
  std::span<const Tally> take_gains(const Seat& seat);
  uint64_t agree(uint64_t failed_slots);

  const Wiring& wiring_;
  Team& team_;
  Traffic& traffic_;
  Tally probes_;
  uint32_t lanes_;
  JobLabel label_;
  Digest job_digest_;
  std::vector<Seat> seats_;                      // Of this pass, by slot.
  std::vector<std::vector<uint64_t>> readings_;  // By slot: what its registers held when last seen.
  std::vector<std::vector<Tally>> gains_;
};

}  // namespace wiremul
