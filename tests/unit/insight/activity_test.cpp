#include "controller/cli/top/activity.h"

#include <gtest/gtest.h>

namespace wiremul {
namespace {

// One second of a lane beside a NIC, in which ten million frames pass and no stage is very busy.
class Bottleneck : public testing::Test {
 protected:
  RunActivity activity() const { return activity_over(std::array{start_, end_}); }

  RunSnapshot start_{
      .stages = {{"planner_0", "planner 0", 1}, {"tx_0", "TX worker 0", 2}, {"rx_0", "RX counter 0", 3}}};
  RunSnapshot end_ = [this] {
    RunSnapshot end = start_;
    end.uptime_ns = 1'000'000'000;
    for (StageCounters& stage : end.stages) {
      stage.frames = 10'000'000;
      stage.busy_ns = 300'000'000;
    }
    return end;
  }();
};

TEST_F(Bottleneck, IsNoneWhenIdle) {
  end_.stages = start_.stages;
  EXPECT_EQ(activity().bottleneck, "none");
}

TEST_F(Bottleneck, IsTheControllerWhenStagesWaitForParts) {
  EXPECT_EQ(activity().bottleneck, "controller");
  EXPECT_DOUBLE_EQ(activity().frames_per_second, 1e7);
  EXPECT_DOUBLE_EQ(activity().stages[0].busy, 0.3);
}

TEST_F(Bottleneck, IsTheStageThatFillsItsCpu) {
  end_.stages[2].busy_ns = 950'000'000;
  EXPECT_EQ(activity().bottleneck, "RX counter 0");
}

TEST_F(Bottleneck, IsTheBusiestOnTheFullestCpu) {
  end_.stages[0].cpu = 2;
  end_.stages[1].busy_ns = 600'000'000;
  end_.stages[2].busy_ns = 750'000'000;
  EXPECT_EQ(activity().bottleneck, "TX worker 0");
}

TEST_F(Bottleneck, IsTheNetworkWhenWorkWaitsBeforeAnIdleSender) {
  start_.stages[1].queued = end_.stages[1].queued = 1;
  EXPECT_EQ(activity().bottleneck, "network");
  end_.max_frames_per_second = 10'500'000;
  EXPECT_EQ(activity().bottleneck, "rate limit");
}

TEST_F(Bottleneck, IsLossOnlyWhenResendsAreFrequent) {
  end_.resends = 1;
  EXPECT_EQ(activity().bottleneck, "controller");
  end_.resends = 100;
  EXPECT_EQ(activity().bottleneck, "frame loss");
}

}  // namespace
}  // namespace wiremul
