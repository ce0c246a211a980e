#include "soft_switch/p4/slot_pool.h"

#include <algorithm>
#include <random>

#include "soft_switch/p4/add_entries.h"

namespace wiremul::switchml {
namespace {

constexpr uint32_t kRounds = 2 * kPoolSlots;
constexpr uint32_t kIdsBetweenSessions = 1 << 20;
static_assert(RegisterFile::kSwitchMlEntries == kRounds * kManyEntries);

}  // namespace

// Ids start at random, so that packets meant for the switch before a restart find no round.
SlotPool::SlotPool(RegisterFile& registers, uint32_t workers)
    : entries_(registers.switchml_entries()),
      rounds_(kRounds),
      workers_(workers),
      latest_id_(std::random_device{}()) {}

Outcome SlotPool::add(const Contribution& packet) {
  if (packet.slot >= kPoolSlots || packet.rank >= workers_) return {};
  const uint32_t index = 2 * packet.slot + packet.set;
  const RankSet sender = 1u << packet.rank;
  Round& round = rounds_[index];
  if (!strict_) {
    rounds_[index ^ 1].seen &= ~sender;
  } else if (packet.id != round.id) {
    // A set's next round is two windows on. An earlier id wraps around to a large distance.
    if (packet.id - round.id > kRounds) return {};
    round = {.id = latest_id_ = packet.id};
  }
  const RankSet before = round.seen;
  round.seen |= sender;
  const auto sums =
      std::as_writable_bytes(entries_.subspan(index * kManyEntries)).first(packet.entries.size());
  if (before & sender) return {round.left == 0 ? sender : 0, true, round.exponents, sums};

  if (before == 0) {
    std::memcpy(sums.data(), packet.entries.data(), sums.size());
    round.exponents = packet.exponents;
  } else {
    add_entries(sums.data(), packet.entries.data(), sums.size() / sizeof(uint32_t));
    round.exponents = {std::max(round.exponents[0], packet.exponents[0]),
                       std::max(round.exponents[1], packet.exponents[1])};
  }
  round.left = round.left == 0 ? workers_ - 1 : round.left - 1;
  return {round.left == 0 ? first_ranks(workers_) : 0, false, round.exponents, sums};
}

uint32_t SlotPool::start_session(uint32_t workers) {
  // Under loss some slots run far ahead of others, so the last id need not be the highest.
  uint32_t highest = latest_id_;
  for (const Round& round : rounds_) {
    if (round.seen != 0 && static_cast<int32_t>(round.id - highest) > 0) highest = round.id;
  }
  workers_ = workers;
  strict_ = true;
  latest_id_ = highest + kIdsBetweenSessions;
  std::ranges::fill(rounds_, Round{.id = latest_id_});
  return latest_id_ + 1;
}

RankSet SlotPool::senders_of(uint32_t id) const {
  const auto round = std::ranges::find(rounds_, id, &Round::id);
  return round == rounds_.end() ? 0 : round->seen;
}

}  // namespace wiremul::switchml
