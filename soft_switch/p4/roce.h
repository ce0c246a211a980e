#pragma once

#include <optional>
#include <vector>

#include "soft_switch/p4/arrival.h"
#include "soft_switch/p4/slot_pool.h"
#include "soft_switch/p4/switchml_config.h"

namespace wiremul::switchml {

// SwitchML in RoCEv2 frames: RDMA writes on unreliable connections, one packet to a slot.
class RoceFraming {
 public:
  static constexpr uint16_t kPort = 4791;

  RoceFraming(const SwitchMlConfig& config, SlotPool& slots);

  // `arrival` stands after `headers`. Says whether the frame was a worker's write to the switch.
  bool take(const UdpHeaders& headers, Arrival arrival);

 private:
  struct Queue {
    std::optional<uint32_t> next_psn;  // Empty between messages, and after a gap.
    uint32_t next_index = 0;           // Twice the slot, plus the set.
    uint32_t reply_psn = 0;
  };
  struct Write;

  std::optional<uint32_t> place(const Write& write);
  void reply(const Write& write, const Outcome& outcome, uint32_t rank, const Arrival& arrival);

  const SwitchMlConfig& config_;
  SlotPool& slots_;
  std::vector<std::vector<Queue>> queues_;  // By rank.
};

}  // namespace wiremul::switchml
