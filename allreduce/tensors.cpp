#include "allreduce/tensors.h"

#include <bit>
#include <cmath>
#include <limits>

#include "shared/base/prefetch.h"

namespace wiremul::allreduce {
namespace {

constexpr int kFractionBits = 23;
constexpr int kBias = 127;
// The largest floats need 2^128, so the largest int8 stands for that.
constexpr int kTopExponent = INT8_MAX;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// A census has a byte for each sign. NaN counts as both, as their sum is NaN too.
constexpr int32_t kPositive = 1;
constexpr int32_t kNegative = 1 << 8;

float power_of_two(int exponent) { return std::bit_cast<float>((exponent + kBias) << kFractionBits); }

int32_t census_of(float value) {
  return std::isnan(value)     ? kPositive + kNegative
         : value == kInfinity  ? kPositive
         : value == -kInfinity ? kNegative
                               : 0;
}

}  // namespace

FloatTensor::FloatTensor(std::span<float> values, uint32_t entries, uint32_t workers)
    : blocks_(values, entries),
      range_(static_cast<float>(double{INT32_MAX} / workers)),
      agreed_(blocks_.count()) {}

switchml::Exponents FloatTensor::propose(size_t block) {
  prefetch_bytes(blocks_[block + 2], blocks_.entries() * sizeof(float));
  const Magnitude magnitude = measure_floats(blocks_[block], blocks_.entries());
  const int exponent = static_cast<int>(magnitude.largest_finite >> kFractionBits) - kBias + 1;
  return {static_cast<int8_t>(std::min(exponent, kTopExponent)), !magnitude.all_finite};
}

// SwitchML's scale, range / 2^exponent. Powers of two multiply exactly, so splitting it changes no result.
Scale FloatTensor::scale_of(size_t block) const {
  const int exponent = agreed_[block][0] + (agreed_[block][0] == kTopExponent);
  const int half = exponent / 2;
  return {power_of_two(-half), range_ * power_of_two(half - exponent), power_of_two(half)};
}

void FloatTensor::encode(size_t block, std::byte* entries) {
  encode_floats(blocks_[block], blocks_.entries(), scale_of(block), entries);
}

void FloatTensor::decode(size_t block, const std::byte* entries) {
  const std::span values(blocks_[block], blocks_.entries());
  if (agreed_[block][1] != 0) {
    std::ranges::transform(values, unusual_blocks_.emplace_back(block, values.size()).second.begin(),
                           census_of);
  }
  decode_floats(entries, values.size(), scale_of(block), values.data());
}

std::span<int32_t> FloatTensor::take_census() {
  std::ranges::sort(unusual_blocks_, {}, [](const auto& unusual) { return unusual.first; });
  for (auto& [block, counts] : unusual_blocks_) {
    census_.insert(census_.end(), counts.begin(), counts.end());
    counts = std::vector<int32_t>();
  }
  return census_;
}

void FloatTensor::finish() {
  auto count = census_.begin();
  for (const auto& unusual : unusual_blocks_) {
    for (float& value : std::span(blocks_[unusual.first], blocks_.entries())) {
      const bool positive = *count % kNegative != 0;
      const bool negative = *count++ >= kNegative;
      if (positive && negative) {
        value = std::numeric_limits<float>::quiet_NaN();
      } else if (positive || negative) {
        value = positive ? kInfinity : -kInfinity;
      }
    }
  }
  blocks_.write_back();
}

}  // namespace wiremul::allreduce
