#include "controller/model/sampler.h"

#include <gmock/gmock.h>

#include <cmath>
#include <vector>

#include "shared/base/error.h"

namespace wiremul {
namespace {

// How often each token is picked, when the model's probabilities are 0.1, 0.4, 0.2 and 0.3.
std::vector<double> shares_with(const SamplerOptions& options) {
  constexpr int kDraws = 20000;
  const std::vector<float> logits{std::log(1.F), std::log(4.F), std::log(2.F), std::log(3.F)};
  Sampler sampler(options);
  std::vector<double> shares(logits.size());
  for (int i = 0; i < kDraws; ++i) shares.at(sampler.pick(logits)) += 1.0 / kDraws;
  return shares;
}

auto about(const std::vector<double>& shares) {
  return testing::Pointwise(testing::DoubleNear(0.012), shares);
}

TEST(Sampler, GreedyTakesTheFirstOfTheLargest) {
  EXPECT_EQ(Sampler({}).pick(std::vector<float>{1, 5, -INFINITY, 5}), 1);
  EXPECT_EQ(Sampler({.temperature = 9, .top_k = 1}).pick(std::vector<float>{1, 5, -INFINITY, 5}), 1);
}

TEST(Sampler, TemperatureShapesTheDistribution) {
  EXPECT_THAT(shares_with({.temperature = 1}), about({0.1, 0.4, 0.2, 0.3}));
  EXPECT_THAT(shares_with({.temperature = 0.5}), about({1. / 30, 16. / 30, 4. / 30, 9. / 30}));
  EXPECT_THAT(shares_with({.temperature = 1e-300}), about({0, 1, 0, 0}));
}

TEST(Sampler, TopKKeepsTheBest) {
  EXPECT_THAT(shares_with({.temperature = 1, .top_k = 2}), about({0, 4. / 7, 0, 3. / 7}));
  EXPECT_THAT(shares_with({.temperature = 1, .top_k = 99}), about({0.1, 0.4, 0.2, 0.3}));
}

TEST(Sampler, TopPKeepsTheFewestThatReachIt) {
  EXPECT_THAT(shares_with({.temperature = 1, .top_p = 0.75}), about({0, 4. / 9, 2. / 9, 3. / 9}));
  EXPECT_THAT(shares_with({.temperature = 1, .top_p = 1e-9}), about({0, 1, 0, 0}));
  EXPECT_THAT(shares_with({.temperature = 1, .top_k = 3, .top_p = 0.75}), about({0, 4. / 7, 0, 3. / 7}));
}

TEST(Sampler, NeverPicksATokenThatIsRuledOut) {
  Sampler sampler({.temperature = 1e300});
  for (int i = 0; i < 100; ++i) ASSERT_EQ(sampler.pick(std::vector<float>{-INFINITY, 0, -INFINITY}), 1);
}

TEST(Sampler, DependsOnlyOnTheEngineThatTheStandardFixes) {
  Sampler sampler({.temperature = 1, .seed = 7});
  std::mt19937_64 engine(7);
  for (int i = 0; i < 100; ++i) ASSERT_EQ(sampler.pick(std::vector<float>(256)), engine() >> 56);
}

TEST(Sampler, RefusesMeaninglessOptionsAndLogits) {
  EXPECT_THROW(Sampler({.temperature = -1}), InputError);
  EXPECT_THROW(Sampler({.temperature = NAN}), InputError);
  EXPECT_THROW(Sampler({.top_p = 0}), InputError);
  EXPECT_THROW(Sampler({.top_p = 1.5}), InputError);
  EXPECT_THROW(Sampler({}).pick(std::vector<float>{1, NAN}), InputError);
  EXPECT_THROW(Sampler({}).pick(std::vector<float>{1, INFINITY}), InputError);
}

}  // namespace
}  // namespace wiremul
