#include "controller/model/lookups.h"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <cmath>
#include <set>
#include <vector>

namespace wiremul {
namespace {

// An odd count, so that every target has a partial vector.
std::vector<float> ramp(float first, float last) {
  std::vector<float> values(4001);
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::lerp(first, last, static_cast<float>(i) / 4000);
  return values;
}

std::vector<std::vector<float>> all_lookups_of(const std::vector<float>& inputs, Lookup lookup) {
  std::vector results(3, inputs);
  exponentiate(results[0], lookup);
  gelu(results[1], lookup);
  swish(results[2], 1.702F, lookup);
  return results;
}

TEST(Lookups, ExpIsAccurateToFloatPrecision) {
  const std::vector<float> inputs = ramp(-86, 0);
  const std::vector<float> results = all_lookups_of(inputs, Lookup::exact)[0];
  for (size_t i = 0; i < inputs.size(); ++i) ASSERT_NEAR(results[i] / std::exp(double{inputs[i]}), 1, 2e-7);
  EXPECT_EQ(results.back(), 1);
}

TEST(Lookups, ActivationsFollowTheirFormulas) {
  const std::vector<float> inputs = ramp(-30, 30);
  const auto results = all_lookups_of(inputs, Lookup::exact);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double x = inputs[i];
    const double tolerance = 3e-7 * std::abs(x);
    ASSERT_NEAR(results[1][i], x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))),
                tolerance);
    ASSERT_NEAR(results[2][i], x / (1 + std::exp(-1.702 * x)), tolerance);
  }
}

TEST(Lookups, HugeInputsStayFinite) {
  const auto results = all_lookups_of({-3e38F, 0, 3e38F}, Lookup::exact);
  EXPECT_THAT(results[0], testing::ElementsAre(0, 0, 1));
  EXPECT_THAT(results[1], testing::ElementsAre(0, 0, 3e38F));
  EXPECT_THAT(results[2], testing::ElementsAre(0, 0, 3e38F));
}

TEST(Lookups, TablesHave64Bins) {
  const auto results = all_lookups_of(ramp(-20, 20), Lookup::table);
  EXPECT_EQ(std::set(results[0].begin(), results[0].end()).size(), 64);
  EXPECT_EQ(std::set(results[2].begin(), results[2].end()).size(), 64);
}

TEST(Lookups, EverySimdTargetGivesTheSameBits) {
  for (const Lookup lookup : {Lookup::exact, Lookup::table}) {
    const auto best = all_lookups_of(ramp(-100, 20), lookup);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(all_lookups_of(ramp(-100, 20), lookup), best) << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Lookups, FindsNonFiniteValuesAnywhere) {
  EXPECT_TRUE(all_finite(ramp(-3e38F, 3e38F)));
  for (size_t i = 0; i < 37; ++i) {
    std::vector<float> values(37);
    values[i] = i % 2 == 0 ? NAN : -INFINITY;
    EXPECT_FALSE(all_finite(values)) << i;
  }
}

}  // namespace
}  // namespace wiremul
