#include "controller/calculator/staging.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "controller/calculator/staging.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

// The compiler vectorises these loops, which it cannot do with ilogb, ldexp or a 64-bit integer's conversion.
constexpr int kFractionBits = 52;
constexpr int kExponentBias = 1023;
constexpr int kLift = 64;  // Makes every subnormal number a normal one.

HWY_INLINE double as_double(uint64_t value) {
  const auto plus = [](double power, uint64_t bits) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(power) | bits) - power;
  };
  return plus(0x1p84, value >> 32) + plus(0x1p52, value & UINT32_MAX);
}

HWY_INLINE int exponent_field(uint64_t bits) { return static_cast<int>(bits >> kFractionBits) & 0x7ff; }

struct Normalised {
  uint64_t bits;
  int exponent;
};

HWY_INLINE Normalised normalise(double value) {
  const auto plain = std::bit_cast<uint64_t>(value);
  const int lifted = -static_cast<int>(exponent_field(plain) == 0) & kLift;
  const auto bits = std::bit_cast<uint64_t>(
      value * std::bit_cast<double>(static_cast<uint64_t>(kExponentBias + lifted) << kFractionBits));
  const int field = exponent_field(bits);
  return {bits, field == 0 ? kNoExponent : field - kExponentBias - lifted};
}

void narrow(std::span<const int64_t> row, uint64_t* HWY_RESTRICT largest, double* HWY_RESTRICT totals,
            int32_t* HWY_RESTRICT out) {
  for (size_t j = 0; j < row.size(); ++j) {
    const uint64_t magnitude = magnitude_of(row[j]);
    largest[j] = std::max(largest[j], magnitude);
    totals[j] += as_double(magnitude);
    out[j] = static_cast<int32_t>(row[j]);
  }
}

std::optional<int> raise_exponents(std::span<const double> row, const int* HWY_RESTRICT inputs,
                                   int* HWY_RESTRICT columns) {
  int largest_weight = kNoExponent;
  int largest_product = kNoExponent;
  for (size_t j = 0; j < row.size(); ++j) {
    const int weight = normalise(row[j]).exponent;
    largest_weight = std::max(largest_weight, weight);
    largest_product = std::max(largest_product, weight + inputs[j]);
  }
  if (largest_weight > kExponentBias) return std::nullopt;
  if (largest_product < kNoExponent / 2) return kNoExponent;
  for (size_t j = 0; j < row.size(); ++j) {
    const int weight = normalise(row[j]).exponent;
    columns[j] =
        std::max(columns[j], weight + inputs[j] < kNoExponent / 2 ? kNoExponent : weight - largest_product);
  }
  return largest_product;
}

void scale_down(std::span<const double> row, int exponent, const int* HWY_RESTRICT columns,
                float* HWY_RESTRICT out) {
  constexpr uint64_t kExponentMask = uint64_t{0x7ff} << kFractionBits;
  for (size_t j = 0; j < row.size(); ++j) {
    const Normalised weight = normalise(row[j]);
    const bool unused = std::min(columns[j], weight.exponent) == kNoExponent;
    // A field of zero is too small for a float32, whatever the fraction.
    const int field =
        std::max(weight.exponent - exponent - columns[j] + kExponentBias, 0) & -static_cast<int>(!unused);
    out[j] = static_cast<float>(std::bit_cast<double>((weight.bits & ~kExponentMask) |
                                                      static_cast<uint64_t>(field) << kFractionBits));
  }
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(narrow);
HWY_EXPORT(raise_exponents);
HWY_EXPORT(scale_down);

void narrow_row(std::span<const int64_t> row, uint64_t* largest, double* totals, int32_t* out) {
  HWY_DYNAMIC_DISPATCH(narrow)(row, largest, totals, out);
}

std::optional<int> take_exponents(std::span<const double> row, const int* inputs, int* columns) {
  return HWY_DYNAMIC_DISPATCH(raise_exponents)(row, inputs, columns);
}

void scale_row(std::span<const double> row, int exponent, const int* columns, float* out) {
  HWY_DYNAMIC_DISPATCH(scale_down)(row, exponent, columns, out);
}

}  // namespace wiremul
#endif
