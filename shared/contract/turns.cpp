#include "shared/contract/turns.h"

#include <sched.h>

namespace wiremul {
namespace {

// Only a stage that was stopped, or fell asleep just as it got the turn, keeps it this long. A timer that is
// due before the kernel's next tick would cost far more to set.
constexpr auto kLongestTurn = std::chrono::milliseconds(12);

}  // namespace

Turns::Turns(Contract& contract, Station& station) {
  for (const StageKind kind : {StageKind::planner, StageKind::tx, StageKind::soft_switch, StageKind::rx}) {
    for (uint32_t index = 0; index < contract.count_of(kind); ++index) {
      Station& other = contract.station(kind, index);
      if (&other == &station) place_ = stations_.size();
      if (other.cpu == station.cpu) stations_.push_back(&other);
    }
  }
}

void Turns::pass() {
  uint32_t next = place_;
  do {
    next = next + 1 == stations_.size() ? 0 : next + 1;
  } while (next != place_ && (stations_[next]->phase != Phase::running || stations_[next]->bell.armed()));
  stations_.front()->turn.store(next, std::memory_order_relaxed);
  stations_[next]->turn_bell.ring();
}

void Turns::pass_and_wait() {
  const auto has_turn = [this] { return stations_.front()->turn.load(std::memory_order_relaxed) == place_; };
  pass();
  ::sched_yield();
  if (has_turn()) return;
  Doorbell& bell = stations_[place_]->turn_bell;
  bell.arm();
  has_turn() ? bell.disarm() : bell.wait(kLongestTurn);
}

}  // namespace wiremul
