#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "controller/calculator/dry_run.h"
#include "controller/calculator/rounding.h"
#include "controller/calculator/rounding_calculator.h"
#include "controller/calculator/verifying_runner.h"
#include "shared/base/error.h"
#include "shared/terms/tiles.h"

namespace wiremul {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

std::vector<float> normal(size_t size, unsigned seed, float deviation = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<float> distribution(0, deviation);
  std::vector<float> values(size);
  for (float& value : values) value = distribution(random);
  return values;
}

// W * x + bias, with sizes that fill no SIMD vector evenly.
struct Affine {
  uint32_t rows = 37;
  uint32_t columns = 203;
  Order order = Order::row_major;
  std::vector<float> w = normal(size_t{rows} * columns, 1);
  std::vector<float> x = normal(columns, 2);
  std::vector<float> bias = normal(rows, 3);
  std::vector<float> out = std::vector<float>(rows);

  RealSum sum(Role role) {
    Matrix matrix{
        .data = std::as_bytes(std::span(w)).data(), .order = order, .rows = rows, .columns = columns};
    matrix.line_bytes = matrix.line_length() * sizeof(float);
    return {role, {{{matrix}, x}}, {{bias}}, out};
  }

  std::vector<float> run(Calculator& calculator, Role role = Role::expansion) {
    calculator.run({"projection", 3, 4}, std::array{sum(role)});
    return out;
  }

  std::vector<float> exact() const {
    std::vector<float> result;
    for (size_t i = 0; i < rows; ++i) {
      double total = bias[i];
      for (size_t j = 0; j < columns; ++j)
        total += double{w[order == Order::row_major ? i * columns + j : j * rows + i]} * x[j];
      result.push_back(static_cast<float>(total));
    }
    return result;
  }
};

class Calculators : public testing::Test {
 protected:
  Calculators() {
    host_.observe([this](const TermTile& tile) {
      std::copy_if(tile.terms, tile.terms + tile.lines * tile.stride, std::back_inserter(terms_),
                   [](int32_t term) { return term != 0; });
    });
  }

  std::vector<float> rounded(Affine& affine, const Precision& precision = {}, Role role = Role::expansion) {
    terms_.clear();
    RoundingCalculator calculator(host_, precision);
    return affine.run(calculator, role);
  }

  int32_t largest_term() const {
    return std::abs(std::ranges::max(terms_, {}, [](int32_t term) { return std::abs(term); }));
  }

  HostReference host_;
  FloatCalculator floats_;
  std::vector<int32_t> terms_;  // Those that the last run sent.
};

TEST_F(Calculators, BothMatchTheExactProductInEitherOrder) {
  for (const Order order : {Order::row_major, Order::column_major}) {
    Affine affine{.order = order};
    EXPECT_THAT(affine.run(floats_), Pointwise(FloatNear(1e-4), affine.exact()));
    EXPECT_THAT(rounded(affine), Pointwise(FloatNear(0.3), affine.exact()));
    EXPECT_THAT(rounded(affine, {}, Role::small), Pointwise(FloatNear(1e-5), affine.exact()));
  }
}

TEST_F(Calculators, EverySimdTargetGivesTheSameBits) {
  for (const Order order : {Order::row_major, Order::column_major}) {
    Affine affine{.order = order};
    const auto all_results = [&] {
      return std::tuple(affine.run(floats_), rounded(affine), rounded(affine, {}, Role::head),
                        round_sum({}, affine.sum(Role::expansion), {}).step);
    };
    const auto expected = all_results();
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(all_results(), expected) << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST_F(Calculators, AnOutputMayBeItsOwnInput) {
  RoundingCalculator rounding(host_, {.units = 1e6});
  for (Calculator* calculator : std::initializer_list<Calculator*>{&floats_, &rounding}) {
    Affine affine{.rows = 20, .columns = 20};
    affine.bias = affine.x;
    const std::vector<float> expected = affine.exact();
    RealSum sum = affine.sum(Role::contraction);
    sum.diagonal = {{affine.x}};
    sum.out = affine.x;
    calculator->run({}, {&sum, 1});
    EXPECT_THAT(affine.x, Pointwise(FloatNear(1e-4), expected));
  }
}

TEST_F(Calculators, TheMeanTermIsTheUnits) {
  Affine affine;
  std::ranges::fill(affine.bias, 0.0f);
  rounded(affine, {.units = 50});
  const double total = std::accumulate(terms_.begin(), terms_.end(), 0.0,
                                       [](double sum, int32_t term) { return sum + std::abs(term); });
  const Sum sum = round_sum({}, affine.sum(Role::expansion), {.units = 50}).sum;
  EXPECT_NEAR(total / static_cast<double>(affine.w.size()), 50, 0.1);
  EXPECT_NEAR(sum.mean_term, 50, 1e-9);
  EXPECT_NEAR(sum.mean_magnitude, total / affine.rows, 20);
}

TEST_F(Calculators, AThresholdDropsOnlyTheBodysSmallDenseTerms) {
  Affine affine{.rows = 1, .columns = 4, .w = {1, 1, 1, 1}, .x = {1, -4, 5, 30}, .bias = {2}};
  const Precision precision{.units = 10, .attention_units = 10, .threshold = 0.5};
  EXPECT_THAT(rounded(affine, precision), ElementsAre(37));
  EXPECT_THAT(terms_, ElementsAre(5, 30, 2));
  EXPECT_THAT(rounded(affine, precision, Role::attention), ElementsAre(34));
  EXPECT_THAT(rounded(affine, {.units = 10, .down_threshold = 1}, Role::contraction), ElementsAre(32));
}

TEST_F(Calculators, AHugeResidualRaisesTheStep) {
  Affine affine;
  affine.bias[5] = -1e12f;
  EXPECT_FLOAT_EQ(rounded(affine)[5], -1e12f);
  EXPECT_THAT(largest_term(), testing::AllOf(testing::Gt(1 << 29), testing::Le(1 << 30)));
}

TEST_F(Calculators, ASmallSumsStepComesFromItsLargestProduct) {
  Affine affine{.rows = 1, .columns = 3, .w = {1, 2, 4}, .x = {1, 2, 4}, .bias = {0}};
  EXPECT_THAT(rounded(affine, {}, Role::small), ElementsAre(21));
  EXPECT_THAT(terms_, ElementsAre(1 << 25, 1 << 27, 1 << 29));
}

TEST_F(Calculators, TinyWeightsWithHugeInputsStayFinite) {
  Affine affine{.rows = 1, .columns = 2, .w = {1e-38f, 0}, .x = {1e38f, 3e38f}, .bias = {0}};
  EXPECT_THAT(rounded(affine, {.units = 1e6}), Each(FloatNear(1, 4)));
}

TEST_F(Calculators, AZeroInputSendsOnlyTheBias) {
  Affine affine;
  std::ranges::fill(affine.x, 0.0f);
  EXPECT_THAT(rounded(affine), Pointwise(FloatNear(1e-6), affine.bias));
  EXPECT_EQ(terms_.size(), affine.rows);
  std::ranges::fill(affine.bias, 0.0f);
  EXPECT_THAT(rounded(affine), Each(0));
  EXPECT_THAT(terms_, testing::IsEmpty());
}

TEST_F(Calculators, NanAndInfAreRefusedBeforeAnythingIsSent) {
  for (const float bad : {NAN, -INFINITY}) {
    for (const auto member : {&Affine::w, &Affine::x, &Affine::bias}) {
      for (const Order order : {Order::row_major, Order::column_major}) {
        Affine affine{.order = order};
        (affine.*member).back() = bad;
        EXPECT_THAT([&] { rounded(affine); }, ThrowsMessage<InputError>(HasSubstr("projection in layer 3")));
        EXPECT_THAT(terms_, testing::IsEmpty());
      }
    }
  }
}

TEST_F(Calculators, ACentredHeadIsFinerAndNotShifted) {
  Affine affine;
  for (float& weight : affine.w) weight += 100;
  EXPECT_THAT(rounded(affine, {}, Role::head), Pointwise(FloatNear(0.1), affine.exact()));
  EXPECT_THAT(rounded(affine, {.units = 128}), testing::Not(Pointwise(FloatNear(0.1), affine.exact())));
}

TEST_F(Calculators, AShortlistsBestLogitsAreTheFullHeads) {
  Affine affine{.rows = 1000};
  const std::vector<float> full = rounded(affine, {}, Role::head);
  const size_t full_terms = terms_.size();
  // So high a threshold makes the first pass's estimates poor.
  const std::vector<float> logits =
      rounded(affine, {.shortlist = true, .shortlist_threshold = 4, .shortlist_rows = 160}, Role::head);
  EXPECT_LT(terms_.size(), full_terms / 4);

  std::vector<size_t> ranking(affine.rows);
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::sort(ranking, std::greater(), [&](size_t row) { return logits[row]; });
  for (size_t rank = 0; rank < 160 / 8; ++rank) EXPECT_EQ(logits[ranking[rank]], full[ranking[rank]]);
}

TEST_F(Calculators, OnlyGelusHighestInputsGetTheirSmallTerms) {
  for (const Order order : {Order::row_major, Order::column_major}) {
    // The mean product is 10, so the first pass sends those from 5 on, and the second those from 2 on.
    Affine affine{.rows = 3, .columns = 3, .order = order, .x = {1, 1, 1}, .bias = {0, 0, 1}};
    affine.w = order == Order::row_major ? std::vector<float>{-30, 3, 1, 26, 3, 1, 20, 4, 2}
                                         : std::vector<float>{-30, 26, 20, 3, 3, 4, 1, 1, 2};
    const Precision precision{.units = 10, .threshold = 0.2, .gelu_threshold = 0.5};
    EXPECT_THAT(rounded(affine, precision, Role::gelu_input), ElementsAre(-30, 29, 21));
    EXPECT_THAT(rounded(affine, precision, Role::expansion), ElementsAre(-27, 29, 27));
  }
}

TEST_F(Calculators, ThePapersSchemeRoundsFactorsAndSkipsSmallProducts) {
  // The weights become 7, 1, -3 and 1, and the inputs 20, 2, 1 and 1.
  Affine affine{.rows = 1, .columns = 4, .w = {14, 2.4, -6, 2}, .x = {10, 1.1, 0.6, 0.4}, .bias = {0}};
  EXPECT_THAT(rounded(affine, {.paper = true}, Role::attention_input), ElementsAre(137));
  EXPECT_THAT(terms_, ElementsAre(140, -3));
  rounded(affine, {.paper = true}, Role::expansion);
  EXPECT_THAT(terms_, ElementsAre(140, 2, -3));
  rounded(affine, {.paper = true}, Role::contraction);
  EXPECT_THAT(terms_, ElementsAre(140, 2, -3, 1));
}

TEST_F(Calculators, SmallSumsCanStayOnTheHost) {
  Affine affine;
  RoundingCalculator calculator(host_, {.small_sums_on_host = true});
  EXPECT_EQ(affine.run(calculator, Role::small), affine.run(floats_));
  EXPECT_THAT(terms_, testing::IsEmpty());
  affine.run(calculator);
  EXPECT_EQ(calculator.additions().network, 37 * 204);
  EXPECT_EQ(calculator.additions().network_share(), 0.5);
}

TEST_F(Calculators, VerificationNamesTheOutputThatDiffers) {
  struct Faulty final : JobRunner {
    void share(const std::shared_ptr<const Mapping>&) override {}
    void run(const Job& job, std::span<int64_t> results) override {
      HostReference().run(job, results);
      if (results.size() > 40) ++results[40];
    }
  } faulty;
  VerifyingRunner verifier(faulty);
  RoundingCalculator calculator(verifier, {});
  Affine first, second;
  first.run(calculator);
  const std::array sums{first.sum(Role::expansion), second.sum(Role::expansion)};
  EXPECT_THAT(([&] {
                calculator.run({"up", 2, 4}, sums);
              }),
              ThrowsMessage<RunError>(HasSubstr("job 1 (up, layer 2): output 3 of sum 1")));
}

TEST_F(Calculators, ADryRunCountsWithoutReadingWeights) {
  Affine affine;
  RealSum sum = affine.sum(Role::expansion);
  sum.dense[0].weights.matrix.data = nullptr;
  DryRunner runner({.encoding = EncodingKind::count, .readout = ReadoutKind::counters}, [](const Job& job) {
    return Traffic{.read_rounds = 3, .counters_in_largest_reads = uint64_t{2} * job.sums[0].outputs};
  });
  DryRunCalculator(runner, {.units = 10}).run({}, {&sum, 1});
  EXPECT_EQ(runner.estimate().terms, 37 * 204);
  EXPECT_EQ(runner.estimate().frames, 37 * 204 * 10);
  EXPECT_EQ(runner.estimate().counters, 37 * 2);
  EXPECT_EQ(runner.estimate().reads, 3);
}

}  // namespace
}  // namespace wiremul
