#include <gtest/gtest.h>

#include "soft_switch/p4/sessions.h"

namespace wiremul::switchml {
namespace {

class TwoWorkerSwitch : public testing::Test {
 protected:
  SessionMessage join(uint8_t rank, uint64_t nonce, uint32_t roll_call = 0, uint16_t window = 1) {
    const SessionMessage message{.kind = SessionKind::join,
                                 .rank = rank,
                                 .workers = 2,
                                 .entries = 64,
                                 .window = window,
                                 .nonce = nonce,
                                 .roll_call = roll_call};
    return sessions_.answer(message, rank).value_or(message);
  }

  // Returns the first id.
  uint32_t start_job(uint64_t nonce) {
    join(0, nonce);
    const uint32_t roll_call = join(1, nonce + 1).roll_call;
    EXPECT_EQ(join(0, nonce, roll_call).kind, SessionKind::gathering);
    const SessionMessage answer = join(1, nonce + 1, roll_call);
    EXPECT_EQ(answer.kind, SessionKind::running);
    return answer.id;
  }

  // Returns the sum that comes back, or 0.
  int send(uint32_t rank, uint32_t set, uint32_t id, uint8_t value) {
    alignas(64) std::array<std::byte, 256> entries{};
    entries[3] = std::byte{value};
    const Outcome outcome = slots_.add({rank, 0, set, id, {}, entries});
    return outcome.receivers == 0 ? 0 : std::to_integer<int>(outcome.sums[3]);
  }

  RegisterFile registers_;
  SlotPool slots_{registers_, 2};
  Sessions sessions_{slots_, 2};
};

TEST_F(TwoWorkerSwitch, ADuplicateThatComesAfterItsSenderMovedOnIsNotAdded) {
  const uint32_t id = start_job(10);
  send(0, 0, id, 1);
  EXPECT_EQ(send(1, 0, id, 2), 3);
  send(0, 1, id + 1, 10);
  EXPECT_EQ(send(1, 1, id + 1, 20), 30);
  EXPECT_EQ(send(0, 0, id, 1), 3);
  EXPECT_EQ(send(1, 0, id + 2, 40), 0);
  EXPECT_EQ(send(0, 0, id, 1), 0);
  EXPECT_EQ(send(0, 0, id + 2, 50), 90);
}

TEST_F(TwoWorkerSwitch, ANewJobSeesNothingOfOneThatDiedHalfway) {
  const uint32_t old_id = start_job(10);
  send(0, 0, old_id, 1);
  const uint32_t id = start_job(20);
  EXPECT_EQ(send(1, 0, old_id, 2), 0);
  EXPECT_EQ(send(1, 0, id, 5), 0);
  EXPECT_EQ(send(0, 0, old_id + 2, 1), 0);
  EXPECT_EQ(send(0, 0, id, 7), 12);
}

TEST_F(TwoWorkerSwitch, AWorkerThatDiedWhileJoiningIsNotCounted) {
  join(1, 10, join(1, 10).roll_call);
  const SessionMessage answer = join(0, 20, join(0, 20).roll_call);
  EXPECT_EQ(answer.kind, SessionKind::gathering);
  EXPECT_EQ(answer.ranks, 0b01u);
}

TEST_F(TwoWorkerSwitch, LateCopiesOfAnEarlierJobsJoinsLeaveTheRunningJobAlone) {
  start_job(10);
  const uint32_t old_roll_call = join(0, 10).roll_call;
  const uint32_t id = start_job(20);
  send(0, 0, id, 1);
  EXPECT_EQ(join(0, 10, old_roll_call).kind, SessionKind::gathering);
  EXPECT_EQ(join(1, 11, old_roll_call).kind, SessionKind::gathering);
  EXPECT_EQ(send(1, 0, id, 2), 3);
}

TEST_F(TwoWorkerSwitch, WorkersWithDifferentWindowsMakeNoJob) {
  join(0, 10);
  const uint32_t roll_call = join(1, 11, 0, 2).roll_call;
  join(0, 10, roll_call);
  EXPECT_EQ(join(1, 11, roll_call, 2).kind, SessionKind::gathering);
}

}  // namespace
}  // namespace wiremul::switchml
