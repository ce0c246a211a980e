#pragma once

#include <bitset>
#include <functional>
#include <vector>

#include "controller/scheduler/cutter.h"
#include "controller/scheduler/lanes.h"
#include "controller/scheduler/readout.h"
#include "controller/scheduler/traffic.h"

namespace wiremul {

// Cuts jobs into parts, checks what comes back, and sends again what fails.
class Scheduler final : private Referee {
 public:
  Scheduler(Lanes& lanes, Readout& readout, const PipelineConfig& config, size_t routes);

  // For one of several ranks. It sends only `columns` of each part, and leaves the reading to the readout.
  // All ranks must cut for the same number of lanes.
  void share_work(ColumnShare columns, uint32_t lanes) {
    rank_columns_ = columns;
    lanes_to_fill_ = lanes;
  }

  void run(const Job& job, std::span<int64_t> results);
  void observe(std::function<void(const AcceptedPart&)> observer) { observer_ = std::move(observer); }

  uint64_t resends() const { return lanes_.resends(); }
  // If a job has failed, its unfinished parts count as far as they got.
  std::vector<RouteTraffic> route_traffic() const;

 private:
  struct Flight {
    Piece piece;
    Seat seat;
    double scale;
    uint32_t epoch;  // Of its terms.
    uint64_t frames_planned;
    uint64_t frames_counted;
  };

  double part_frames(double scale) const;
  void dispatch(Seat seat);
  bool adds_up(uint32_t slot, std::span<const Tally> tallies, const Planned& planned) override;
  void keep(uint32_t slot, std::span<const Tally> tallies) override;
  bool accept(uint32_t slot, std::span<const Tally> tallies) override;
  void reject(uint32_t slot) override;
  void land(uint32_t slot, bool accepted);

  Lanes& lanes_;
  Readout& readout_;
  PipelineConfig config_;
  ColumnShare rank_columns_;
  uint32_t lanes_to_fill_ = lanes_.count();
  std::function<void(const AcceptedPart&)> observer_;
  // Of the full part size. It halves at a failure, grows with each success, and also sets the pace.
  double scale_ = 1;
  std::vector<RouteTraffic> route_traffic_;

  // The job in hand.
  std::optional<Cutter> cutter_;
  double job_frames_ = 0;
  Ref shared_sums_;
  std::span<int64_t> results_;
  std::array<Flight, kSlots> flights_{};
  std::bitset<kSlots> in_flight_;
  std::array<std::vector<int64_t>, kSlots> decoded_;
};

}  // namespace wiremul
