#pragma once

#include <deque>

#include "controller/readout/held_weights.h"
#include "controller/readout/wiring.h"
#include "controller/scheduler/traffic.h"

namespace wiremul {

// Multiplies vectors by the matrix that a switch holds, and sends again what fails its checks.
//
// The scheduler cannot do this. Its parts each have counters to themselves and a checksum from the planner.
// Here no planner sees W, and a row's counters are fixed by the filter and fed by a part for each input.
class HeldRunner {
 public:
  // Probes the route and then every term, so the switch must hold the weights' plan.
  HeldRunner(const Wiring& wiring, const HeldWeights& weights);

  void multiply(std::span<const int32_t> inputs, std::span<int64_t> results);
  // Without probes and seconds.
  const Traffic& traffic() const { return traffic_; }

 private:
  struct Range {
    uint32_t first;
    uint32_t end;

    uint32_t size() const { return end - first; }
    bool holds(uint32_t index) const { return first <= index && index < end; }
    std::array<Range, 2> halves() const { return {{{first, first + size() / 2}, {first + size() / 2, end}}}; }
  };
  struct Block {
    Range rows;
    Range columns;
    int failures = 0;
  };
  enum class Verdict : uint8_t { whole, short_of_frames, wrong };

  void run_pass(const HeldWeights::Pass& pass, std::span<int64_t> results);
  std::vector<Block> take_round(std::deque<Block>& pending) const;
  void send(std::span<const Block> round, const HeldWeights::Pass& pass);
  bool read();
  Verdict judge(const Block& block, const HeldWeights::Pass& pass);
  void put_back(Block block, std::deque<Block>& pending);

  const Wiring& wiring_;
  const HeldWeights& weights_;
  const Hop& hop_;
  Delivery delivery_;
  int byte_offset_;
  FilterCounters before_;
  FilterCounters now_;
  std::vector<int64_t> decoded_;  // By row, for the blocks that were judged last.
  uint32_t rounds_ = 0;
  Traffic traffic_;
};

}  // namespace wiremul
