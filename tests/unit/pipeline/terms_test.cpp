#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>

#include "planner/encode_tile.h"
#include "planner/pack_tile.h"
#include "shared/wire/register_frame.h"
#include "tests/unit/pipeline/layouts.h"

namespace wiremul {
namespace {

// The terms that are not zero, by output of a block.
using TermLists = std::vector<std::vector<int32_t>>;

template <class T>
const std::byte* raw(const std::vector<T>& values) {
  return values.empty() ? nullptr : std::as_bytes(std::span(values)).data();
}

template <class Visit>
void for_each_term(const TermTile& tile, Visit visit) {
  for (uint32_t line = 0; line < tile.lines; ++line) {
    for (uint32_t at = 0; at < tile.length; ++at) {
      visit(tile.order == Order::row_major ? line : at, tile.terms[line * tile.stride + at]);
    }
  }
}

class OnEachTarget : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  uint32_t below(uint32_t limit) { return random_() % limit; }
  int between(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }

  // Quarters, so that many products are ties.
  std::vector<float> quarters(size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(between(-200, 200)) / 4;
    return values;
  }

  // Fills `stored`, and gives the weights line by line.
  std::vector<float> make_weights(Matrix& matrix, std::vector<std::byte>& stored) {
    std::vector<float> values = quarters(size_t{matrix.rows} * matrix.columns);
    const auto append = [&](auto value) {
      for (const std::byte octet : std::as_bytes(std::span(&value, 1))) stored.push_back(octet);
    };
    for (size_t index = 0; index < values.size(); ++index) {
      if (matrix.type == ElementType::f32) append(values[index]);
      if (matrix.type == ElementType::bf16)
        append(static_cast<uint16_t>(std::bit_cast<uint32_t>(values[index]) >> 16));
      if (matrix.type != ElementType::q8_0) continue;
      if (index % 32 == 0) append(uint16_t{0x3800});  // A scale of one half.
      append(static_cast<int8_t>(values[index] = std::trunc(values[index])));
      values[index] /= 2;
    }
    matrix.data = stored.data();
    matrix.line_bytes = stored.size() / matrix.lines();
    return values;
  }

  // Compares the terms of all column shares together with term_at(row, column).
  template <class Oracle>
  void check_some_block(const Addend& addend, Oracle term_at) {
    const Matrix& matrix = addend.weights;
    Block block{.first_output = below(matrix.rows)};
    block.outputs = 1 + below(matrix.rows - block.first_output);
    std::vector<uint32_t> rows(matrix.rows);
    for (uint32_t& row : rows) row = below(matrix.rows);
    if (addend.kind == AddendKind::dense && below(2) == 0) block.rows = rows.data();

    TermLists expected(block.outputs);
    for (uint32_t output = 0; output < block.outputs; ++output) {
      const uint32_t row = block.rows ? rows[block.first_output + output] : block.first_output + output;
      for (uint32_t column = 0; column < matrix.columns; ++column) {
        if (const int32_t term = term_at(row, column)) expected[output].push_back(term);
      }
    }
    TermLists formed(block.outputs);
    TermFormer former;
    for (block.columns.count = 1 << below(4); block.columns.index < block.columns.count;
         ++block.columns.index) {
      former.start(addend, block);
      while (const TermTile* tile = former.next()) {
        for_each_term(*tile, [&](uint32_t output, int32_t term) {
          if (term != 0) formed.at(tile->first_output + output - block.first_output).push_back(term);
        });
        for (uint32_t at = 0; at < tile->lines * tile->stride; ++at) {
          ASSERT_TRUE(at % tile->stride < tile->length || tile->terms[at] == 0) << "padding is not zero";
        }
      }
    }
    for (TermLists* lists : {&expected, &formed}) {
      for (auto& list : *lists) std::sort(list.begin(), list.end());
    }
    ASSERT_EQ(formed, expected);
    block.columns = {};
    check_payloads(addend, block, expected);
  }

  // Reads each payload as the frame format says, and puts the digits of each term together again.
  static void check_payloads(const Addend& addend, const Block& block, const TermLists& expected) {
    using Frame = std::array<std::byte, kRegisterFrameBytes>;
    std::vector<Frame> buffers(kMostFramesPerTile);
    std::vector<std::byte*> starts(buffers.size() + kFramesAhead);
    std::ranges::transform(buffers, starts.begin(), [](Frame& frame) { return frame.data(); });
    ChecksumWeights weights;
    weights.draw(7, block.outputs);
    TermLists packed(block.outputs);
    uint64_t checksum = 0;
    TermFormer former(TermFormer::kUnrounded);
    former.start(addend, block);
    while (const TermTile* tile = former.next()) {
      std::vector<Descriptor> frames;
      checksum += pack_tile(*tile, tile->first_output - block.first_output, weights, starts.data(), frames);
      ASSERT_LE(frames.size(), buffers.size());
      std::array<int64_t, kPayloadTerms> terms{};
      for (size_t index = frames.size(); index-- > 0;) {
        const auto shift = load<uint8_t>(starts[index] + kShiftOffset);
        const auto width = load<uint8_t>(starts[index] + kWidthOffset);
        for (size_t at = 0; at < terms.size(); ++at) {
          const uint16_t digit = __builtin_bswap16(load<uint16_t>(starts[index] + kPayloadOffset + 2 * at));
          terms[at] += int64_t{static_cast<int16_t>(digit)} << shift;
          if (shift != 0 || terms[at] == 0) continue;
          packed.at(frames[index].counter - kFirstOutputRegister + at % width)
              .push_back(static_cast<int32_t>(std::exchange(terms[at], 0)));
        }
      }
    }
    for (uint32_t output = 0; output < block.outputs; ++output) {
      std::sort(packed[output].begin(), packed[output].end());
      for (const int64_t term : expected[output]) checksum -= term * checksum_weight(7, output);
    }
    ASSERT_EQ(packed, expected);
    ASSERT_EQ(checksum, 0);
  }

 private:
  std::mt19937 random_{1};
};

TEST_P(OnEachTarget, RoundedTermsAreThoseOfScalarArithmetic) {
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    Addend addend{.kind = below(6) == 0 ? AddendKind::diagonal : AddendKind::dense};
    const bool diagonal = addend.kind == AddendKind::diagonal;
    const bool by_rows = !diagonal && below(2) == 0;
    Matrix& matrix = addend.weights;
    matrix.type = std::array{ElementType::f32, ElementType::bf16, ElementType::q8_0}[below(3)];
    matrix.order = by_rows ? Order::row_major : Order::column_major;
    const uint32_t unit = block_shape(matrix.type).elements;
    const uint32_t length = unit * (1 + below((below(8) == 0 ? 5000 : 130) / unit));
    const uint32_t lines = diagonal ? 1 : 1 + below(length > 130 ? 20 : 300);
    matrix.rows = by_rows ? lines : length;
    matrix.columns = by_rows ? length : lines;
    std::vector<std::byte> stored;
    const auto weights = make_weights(matrix, stored);
    auto inputs = quarters(diagonal ? matrix.rows : matrix.columns);
    if (below(3) == 0) inputs[below(inputs.size())] = below(2) == 0 ? 1024 : -2e7;  // Terms of two digits.
    const auto centre = quarters(by_rows && below(3) == 0 ? matrix.columns : 0);
    addend.inputs = raw(inputs);
    addend.centre = raw(centre);
    if (below(4) == 0) addend.weight_scale = 0.3f;
    if (below(3) == 0) addend.least = between(2, 100);
    if (below(3) == 0) addend.most = between(100, 900);
    check_some_block(addend, [&](uint32_t row, uint32_t column) {
      float weight = weights[by_rows ? row * length + column : column * length + row];
      if (!centre.empty()) weight -= centre[column];
      if (addend.weight_scale != 0) weight = std::nearbyint(weight * addend.weight_scale);
      const auto term = static_cast<int32_t>(std::nearbyint(weight * inputs[diagonal ? row : column]));
      return std::abs(term) < addend.least || std::abs(term) > addend.most ? 0 : term;
    });
  }
}

TEST_P(OnEachTarget, IntegerTermsAreExactAndWideOnesComeInLimbs) {
  const auto check = [&]<class Integer>(ElementType type, Integer largest, uint8_t limb) {
    const uint32_t rows = 1 + below(9);
    const uint32_t columns = 1 + below(below(4) == 0 ? 2500 : 70);
    std::vector<Integer> weights(size_t{rows} * columns);
    std::vector<Integer> inputs(columns);
    for (auto* values : {&weights, &inputs}) {
      for (Integer& value : *values) value = (below(2) == 0 ? 1 : -1) * (largest >> below(12));
    }
    const Matrix matrix{raw(weights), {}, type, Order::row_major, rows, columns, columns * sizeof(Integer)};
    check_some_block({.weights = matrix, .inputs = raw(inputs), .limb = limb},
                     [&](uint32_t row, uint32_t column) {
                       int64_t product = int64_t{weights[row * columns + column]} * inputs[column];
                       if (type == ElementType::i64)
                         product = product / (int64_t{1} << 30 * limb) % (1 << 30);
                       return static_cast<int32_t>(product);
                     });
  };
  for (int round = 0; round < 30; ++round) {
    check(ElementType::i32, int32_t{46'340}, 0);
    check(ElementType::i64, int64_t{3'037'000'499}, round % 3);
  }
}

TEST_P(OnEachTarget, ATileEncodesAsItsTermsDoAndEachIsInTheChecksum) {
  const auto in_order = [](const std::vector<Descriptor>& frames) {
    std::vector<uint32_t> words(frames.size());
    std::ranges::transform(frames, words.begin(),
                           [](Descriptor one) { return std::bit_cast<uint32_t>(one); });
    std::sort(words.begin(), words.end());
    return words;
  };
  for (const CounterLayout& layout : all_layouts()) {
    const EncodingRules rules = rules_of(layout);
    const auto whole = static_cast<int32_t>(rules.whole);
    const std::array<int32_t, 5> rare{0, whole, whole + 1, layout.digits > 1 ? 70'001 : 1,
                                      layout.digits == rules.most_digits ? kLargestTerm : 3000};
    for (int round = 0; round < 12; ++round) {
      alignas(64) std::array<int32_t, TermFormer::kRounded.terms> terms{};
      TermTile tile{.terms = terms.data(), .length = 1 + below(100), .order = static_cast<Order>(round % 2)};
      tile.stride = (tile.length + kTermPadding - 1) / kTermPadding * kTermPadding;
      tile.lines = 1 + below(terms.size() / tile.stride);
      for (uint32_t at = 0; at < tile.lines * tile.stride; ++at) {
        if (at % tile.stride >= tile.length) continue;
        terms[at] = (below(2) == 0 ? 1 : -1) * (below(40) == 0 ? rare[below(5)] : between(0, 9));
      }
      const uint32_t first = below(300);
      std::vector<int32_t> weights(first + 128 + kTermPadding);
      for (int32_t& weight : weights) weight = static_cast<int32_t>(below(kLargestTerm) | 1);

      std::vector<Descriptor> expected{{1, 2}};
      std::vector<Descriptor> encoded = expected;
      uint64_t checksum = 0;
      for_each_term(tile, [&](uint32_t output, int32_t term) {
        encode_term(layout, (first + output) * layout.per_output(), term, expected);
        checksum += static_cast<uint64_t>(int64_t{term} * weights[first + output]);
      });
      ASSERT_EQ(encode_tile(tile, layout, first, weights.data(), encoded), checksum);
      ASSERT_EQ(in_order(encoded), in_order(expected));
    }
  }
}

TEST_P(OnEachTarget, PayloadsOfTheLargestShortTermsKeepTheChecksumExact) {
  for (const float term : {32766.F, -32766.F, 32767.F, -32768.F, 32768.F, -32769.F, 2147483520.F}) {
    for (const Order order : {Order::row_major, Order::column_major}) {
      const std::vector<float> weights(size_t{128} * 128, term);
      const std::vector<float> inputs(128, 1);
      const Matrix matrix{raw(weights), {}, ElementType::f32, order, 128, 128, 128 * sizeof(float)};
      check_payloads({.weights = matrix, .inputs = raw(inputs)}, {.outputs = 128},
                     TermLists(128, std::vector<int32_t>(128, static_cast<int32_t>(term))));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Simd, OnEachTarget, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace wiremul
