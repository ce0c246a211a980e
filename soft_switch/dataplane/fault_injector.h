#pragma once

#include <array>
#include <deque>
#include <random>
#include <vector>

#include "shared/base/clock.h"
#include "shared/config/config.h"
#include "shared/dpdk/frames.h"

namespace wiremul {

// A bad cable into one port, on one lane. The same seed hits the same frames.
class FaultInjector {
 public:
  FaultInjector(const Faults& faults, uint64_t stream, rte_mempool* copies);

  static bool wanted(const Faults& faults);

  // What the cable delivers now that `frames` went in. Valid until the next call.
  Frames pass(Frames frames);
  bool holds_frames() const { return !delayed_.empty() || overtaken_ != nullptr; }

 private:
  enum class Fault { drop, duplicate, reorder, delay, foreign };

  struct Delayed {
    Clock::time_point until;
    rte_mbuf* frame;
  };

  void draw_gap();
  bool is_cut_off(const rte_mbuf* frame);
  void spoil(rte_mbuf* frame);
  void deliver_foreign_frame(const rte_mbuf* model);
  rte_mbuf* deliver_copy(const rte_mbuf* frame);

  const Faults faults_;
  const std::array<double, 5> chances_;  // By Fault.
  rte_mempool* copies_;
  std::mt19937_64 random_;
  uint64_t frames_until_fault_ = 0;
  uint64_t work_frames_ = 0;
  std::vector<rte_mbuf*> delivered_;
  std::deque<Delayed> delayed_;
  rte_mbuf* overtaken_ = nullptr;
};

}  // namespace wiremul
