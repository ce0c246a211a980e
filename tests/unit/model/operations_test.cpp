#include <gmock/gmock.h>

#include <cmath>

#include "controller/model/norm.h"
#include "controller/model/rotation.h"
#include "shared/base/error.h"
#include "tests/unit/model/recording_calculator.h"

namespace wiremul {
namespace {

class Operations : public testing::Test {
 protected:
  static Rows row_of(const std::vector<float>& values) {
    Rows rows(1, values.size());
    std::copy(values.begin(), values.end(), rows[0].begin());
    return rows;
  }

  static void expect_row(Rows rows, const std::vector<float>& expected) {
    EXPECT_THAT(std::vector(rows[0].begin(), rows[0].end()),
                testing::Pointwise(testing::FloatNear(1e-5), expected));
  }

  RecordingCalculator calculator_;
  JobBuilder jobs_{calculator_, 1};
  const Norm layer_norm_{.gain = {1, 2, 3, 4}, .bias = {10, 20, 30, 40}, .epsilon = 1e-12};
};

TEST_F(Operations, RmsNormIsOneJob) {
  expect_row(normalised(jobs_, {.gain = {1, 2}, .epsilon = 11}, row_of({1, 7})), {1.F / 6, 14.F / 6});
  EXPECT_THAT(calculator_.operations(), testing::ElementsAre("norm moments"));
}

TEST_F(Operations, LayerNormIsTwoJobs) {
  expect_row(normalised(jobs_, layer_norm_, row_of({3, -1, 3, -1})), {11, 18, 33, 36});
  EXPECT_THAT(calculator_.operations(), testing::ElementsAre("norm moments", "norm shift"));
}

TEST_F(Operations, LayerNormKeepsItsPrecisionFarFromZero) {
  expect_row(normalised(jobs_, layer_norm_, row_of({100001, 99999, 100001, 99999})), {11, 18, 33, 36});
}

TEST_F(Operations, RopeTurnsPairsInEitherLayout) {
  for (const bool adjacent : {false, true}) {
    const Rope rope{.frequencies = {M_PI / 6, M_PI / 3}, .magnitude = 2, .adjacent_pairs = adjacent};
    Rows queries = row_of({1, 2, 3, 4});
    Rows keys = queries;
    Rotation(rope, {1, 1, 4}, 3, 1).apply(jobs_, queries, keys);
    // A quarter turn and a half turn.
    const auto expected = adjacent ? std::vector<float>{-4, 2, -6, -8} : std::vector<float>{-6, -4, 2, -8};
    expect_row(queries, expected);
    expect_row(keys, expected);
  }
}

TEST_F(Operations, ManyLargeSumsAreCutIntoBoundedJobs) {
  const std::vector<float> halves(kJobFloats / 3, 0.5F);
  std::vector<float> totals(5);
  for (float& total : totals) jobs_.add_total(halves, total);
  jobs_.run("totals");
  EXPECT_EQ(calculator_.requests.size(), 3);
  EXPECT_THAT(totals, testing::Each(static_cast<float>(halves.size()) / 2));
}

TEST_F(Operations, AResultThatIsNotFiniteNamesItsPlace) {
  jobs_.enter_layer(7);
  EXPECT_THAT(
      [&] {
        normalised(jobs_, layer_norm_, row_of({1, 2, 3e38F, 4}));
      },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("'norm moments' in layer 7")));
}

}  // namespace
}  // namespace wiremul
