#include "soft_switch/p4/sessions.h"

#include <algorithm>

namespace wiremul::switchml {

std::optional<SessionMessage> Sessions::answer(SessionMessage message, std::optional<uint32_t> rank) {
  const bool joins = message.kind == SessionKind::join;
  if (!joins && message.kind != SessionKind::ask) return std::nullopt;
  const auto is_member = [&] { return members_[*rank] && members_[*rank]->nonce == message.nonce; };
  if (!rank) {
    message.kind = SessionKind::stranger;
  } else if (message.rank != *rank || message.rank >= message.workers ||
             message.workers > configured_workers_) {
    message.kind = SessionKind::wrong_rank;
    message.rank = *rank;
    message.workers = configured_workers_;
  } else if (joins) {
    if (!is_member()) message.ranks = enrol(message);
    message.kind = is_member() ? SessionKind::running : SessionKind::gathering;
    message.roll_call = roll_call_;
    message.id = first_id_;
  } else {
    message.kind = is_member() ? SessionKind::running : SessionKind::ended;
    message.ranks = slots_.senders_of(message.id);
  }
  return message;
}

// Returns the ranks that have answered this roll call with the same settings.
RankSet Sessions::enrol(const SessionMessage& join) {
  std::optional<SessionMessage>& candidate = candidates_[join.rank];
  if (!candidate || candidate->nonce != join.nonce) ++roll_call_;
  candidate = join;
  RankSet present = 0;
  for (const std::optional<SessionMessage>& other : std::span(candidates_).first(join.workers)) {
    if (other && other->roll_call == roll_call_ && other->workers == join.workers &&
        other->entries == join.entries && other->window == join.window) {
      present |= 1u << other->rank;
    }
  }
  if (present == first_ranks(join.workers)) {
    members_ = {};
    std::swap_ranges(candidates_.begin(), candidates_.begin() + join.workers, members_.begin());
    first_id_ = slots_.start_session(join.workers);
  }
  return present;
}

}  // namespace wiremul::switchml
