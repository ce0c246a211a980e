// tests/e2e/test_quantised.py checks the values of each type against the gguf package, on each target too.
#include "shared/tensor/decode.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <span>
#include <vector>

namespace wiremul {
namespace {

class Decode : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

template <class T>
std::vector<float> decode_line(ElementType type, const std::vector<T>& data, uint32_t length,
                               uint8_t scale = 0) {
  const auto scales = std::byte{scale};
  std::vector<float> out(length);
  decode_tile({.data = std::as_bytes(std::span(data)).data(), .scales = &scales, .type = type},
              {0, 1, 0, length}, out.data(), length);
  return out;
}

std::vector<uint16_t> every_half() {
  std::vector<uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  return halves;
}

// Which NaN comes of adding two is left to the compiler's order of operands.
bool same_bits(float a, float b) {
  return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b) || (std::isnan(a) && std::isnan(b));
}

TEST_P(Decode, WidensEveryF16WithSubnormalsInfinitiesAndNans) {
  const auto values = decode_line(ElementType::f16, every_half(), 1 << 16);
  for (int bits = 0; bits < 1 << 16; ++bits) {
    const int exponent = bits >> 10 & 31;
    const auto fraction = static_cast<float>(bits & 1023);
    float expected = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) expected = fraction == 0 ? INFINITY : NAN;
    ASSERT_PRED2(same_bits, values[bits], bits >> 15 ? -expected : expected) << bits;
  }
}

TEST_P(Decode, WidensEveryBf16) {
  const auto values = decode_line(ElementType::bf16, every_half(), 1 << 16);
  for (uint32_t bits = 0; bits < 1 << 16; ++bits)
    ASSERT_EQ(std::bit_cast<uint32_t>(values[bits]), bits << 16);
}

TEST_P(Decode, OrdersMxfp4NibblesAsEachFormatDoes) {
  const std::vector<float> levels{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
  constexpr uint8_t kTimesTwo = 128;
  std::vector<uint8_t> block;
  for (uint8_t code = 0; code < 16; ++code) block.push_back(code | (15 - code) << 4);
  const auto split = decode_line(ElementType::mxfp4_split, block, 32, kTimesTwo);
  block.insert(block.begin(), kTimesTwo);
  const auto whole = decode_line(ElementType::mxfp4, block, 32);
  for (size_t i = 0; i < 16; ++i) {
    EXPECT_EQ(split[2 * i], levels[i]);
    EXPECT_EQ(split[2 * i + 1], levels[15 - i]);
    EXPECT_EQ(whole[i], levels[i]);
    EXPECT_EQ(whole[i + 16], levels[15 - i]);
  }
}

// The tile is at an odd address and ends with its allocation, so that ASan sees a read beyond it.
void expect_tile_matches_whole(ElementType type, int64_t target, std::mt19937& random) {
  const BlockShape block = block_shape(type);
  const uint32_t blocks = 2 + random() % 40;
  const uint32_t length = blocks * block.elements;
  const uint32_t lines = 4;
  const uint64_t line_bytes = (blocks + 1) * block.bytes;
  const auto noise = [&](size_t size) {
    std::vector<std::byte> bytes(size);
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random()); });
    return bytes;
  };
  const auto data = noise(1 + lines * line_bytes - block.bytes);
  const auto scales = noise(lines * (blocks + 1) - 1);
  const Matrix matrix{&data[1], scales.data(), type, Order::row_major, lines, length, line_bytes};

  std::vector<float> whole(lines * length);
  hwy::SetSupportedTargetsForTest(HWY_STATIC_TARGET);
  decode_tile(matrix, {0, lines, 0, length}, whole.data(), length);

  const uint32_t first = random() % blocks * block.elements;
  const Tile tile{1, lines - 1, first, length - first};
  constexpr float kUntouched = 12345.678F;
  const size_t stride = tile.length + 3;
  std::vector<float> out(tile.lines * stride, kUntouched);
  hwy::SetSupportedTargetsForTest(target);
  decode_tile(matrix, tile, out.data(), stride);
  for (size_t i = 0; i < out.size(); ++i) {
    const bool inside = i % stride < tile.length;
    ASSERT_PRED2(same_bits, out[i],
                 inside ? whole[(1 + i / stride) * length + first + i % stride] : kUntouched)
        << name_of(type) << " at " << i;
  }
}

TEST_P(Decode, AnyTileHasTheBitsOfTheBaselineTargetAndTouchesNothingElse) {
  std::mt19937 random(1);
  for (int type = 0; type <= static_cast<int>(ElementType::mxfp4_split); ++type) {
    for (int round = 0; round < 20; ++round) {
      expect_tile_matches_whole(static_cast<ElementType>(type), GetParam(), random);
    }
  }
}

TEST_P(Decode, RefusesIntegers) {
  EXPECT_THROW(decode_line(ElementType::i32, std::vector<int32_t>{1}, 1), std::logic_error);
}

INSTANTIATE_TEST_SUITE_P(EachTarget, Decode, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace wiremul
