#include <gtest/gtest.h>

#include "controller/cli/run_report/job_log.h"

namespace wiremul {
namespace {

TEST(Timeline, StaysSmallAndEvenOverADay) {
  Timeline timeline;
  constexpr uint64_t kTenths = 864'000;
  for (uint64_t tenth = 1; tenth <= kTenths; ++tenth) {
    timeline.add({.seconds = static_cast<double>(tenth) / 10, .frames = tenth});
    ASSERT_LE(timeline.points().size(), Timeline::kMostPoints);
  }
  const auto& points = timeline.points();
  EXPECT_EQ(points.front().frames, 0u);
  EXPECT_EQ(points.back().frames, kTenths);
  for (size_t index = 1; index < points.size(); ++index) {
    EXPECT_LT(points[index].frames - points[index - 1].frames, kTenths / 100);
  }
}

}  // namespace
}  // namespace wiremul
