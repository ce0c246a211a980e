#pragma once

#include <array>
#include <optional>

#include "soft_switch/p4/slot_pool.h"

namespace wiremul::switchml {

// Starts a job on clean slots once all its workers are there.
//
// Each newcomer opens a new roll call, and a session starts when every rank has answered the same one.
// So neither a worker that died while joining nor a late copy of an old message can start or end one.
class Sessions {
 public:
  Sessions(SlotPool& slots, uint32_t configured_workers)
      : slots_(slots), configured_workers_(configured_workers) {}

  // `rank` is the one that the sender's addresses have.
  std::optional<SessionMessage> answer(SessionMessage message, std::optional<uint32_t> rank);

 private:
  using Roster = std::array<std::optional<SessionMessage>, kMaxWorkers>;

  RankSet enrol(const SessionMessage& join);

  SlotPool& slots_;
  uint32_t configured_workers_;
  Roster members_;
  Roster candidates_;
  uint32_t roll_call_ = 1;
  uint32_t first_id_ = 0;
};

}  // namespace wiremul::switchml
