#pragma once

#include <span>
#include <vector>

#include "shared/switchml/packet.h"
#include "soft_switch/p4/register_file.h"

namespace wiremul::switchml {

// One packet, in either framing.
struct Contribution {
  uint32_t rank;
  uint32_t slot;
  uint32_t set;
  uint32_t id;
  Exponents exponents;
  std::span<const std::byte> entries;
};

struct Outcome {
  RankSet receivers = 0;
  bool repeated = false;  // The sender alone gets the result again, where its packet came in.
  Exponents exponents{};
  std::span<const std::byte> sums;
};

// SwitchML's slots. Each has two sets, which rounds use in turn: one keeps the last result for those who
// missed it, while the other gathers the next.
//
// Plain, a worker leaves a set by sending to the other, so a late duplicate passes for new data.
// Strict, packet ids rise through a session, and a set takes only the id of its round or of a later one.
class SlotPool {
 public:
  SlotPool(RegisterFile& registers, uint32_t workers);

  Outcome add(const Contribution& packet);
  // Forgets all rounds and turns strict. Returns the first id, which is far past any of earlier sessions.
  uint32_t start_session(uint32_t workers);
  bool strict() const { return strict_; }
  RankSet senders_of(uint32_t id) const;

 private:
  struct Round {
    uint32_t id = 0;
    RankSet seen = 0;
    uint8_t left = 0;
    Exponents exponents{};
  };

  std::span<uint32_t> entries_;
  std::vector<Round> rounds_;  // By slot, then set.
  uint32_t workers_;
  bool strict_ = false;
  uint32_t latest_id_;
};

}  // namespace wiremul::switchml
