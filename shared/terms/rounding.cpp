#include "shared/terms/rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shared/terms/rounding.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "shared/terms/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

template <class Rounder>
HWY_INLINE void round_group(const Rounder& rounder, uint32_t line, uint32_t first, int32_t* terms) {
  for (uint32_t at = 0; at < kTermPadding; at += hn::Lanes(Words()))
    hn::Store(rounder(line, first + at), Words(), terms + at);
}

// Weights and inputs end where a line does, so its last terms come from copies that are padded with zeros.
template <class Rounder>
void round_line_ends(const ProductTile& ends, int32_t* terms, uint32_t stride) {
  const size_t bytes = ends.length * sizeof(float);
  std::array<float, kTermPadding> weights{};
  std::array<float, kTermPadding> inputs{};
  std::array<float, kTermPadding> centre{};
  ProductTile padded = ends;
  padded.weights = reinterpret_cast<const std::byte*>(weights.data());
  padded.line_bytes = 0;
  if (ends.axis == InputAxis::element)
    padded.inputs = static_cast<float*>(std::memcpy(inputs.data(), ends.inputs, bytes));
  if (ends.centre) padded.centre = static_cast<float*>(std::memcpy(centre.data(), ends.centre, bytes));
  for (uint32_t line = 0; line < ends.lines; ++line) {
    std::memcpy(weights.data(), ends.weights + line * ends.line_bytes, bytes);
    round_group(Rounder(padded), line, 0, terms + line * stride);
  }
}

template <class Rounder>
HWY_NOINLINE void round_lines(const ProductTile tile, const StoredLines& to_fetch,
                              int32_t* HWY_RESTRICT terms, uint32_t stride) {
  const Rounder rounder(tile);
  const uint32_t whole = tile.length / kTermPadding * kTermPadding;
  LineFetcher fetcher(to_fetch, whole / kTermPadding);
  for (uint32_t line = 0; line < tile.lines; ++line) {
    int32_t* line_terms = terms + line * stride;
    fetcher.start(line);
    for (uint32_t at = 0; at < whole; at += kTermPadding) {
      fetcher.step();
      round_group(rounder, line, at, line_terms + at);
    }
    std::fill(line_terms + whole, line_terms + stride, 0);
  }
  if (whole != tile.length)
    round_line_ends<Rounder>(tile.part(0, whole, tile.lines, kTermPadding), terms + whole, stride);
}

void round_tile(const ProductTile& tile, const StoredLines& to_fetch, int32_t* terms, uint32_t stride) {
  with_rounder(tile, [&]<class Rounder>(const Rounder&)
                         HWY_ATTR { round_lines<Rounder>(tile, to_fetch, terms, stride); });
}

void multiply_tile(const int32_t* HWY_RESTRICT weights, const int32_t* HWY_RESTRICT inputs, uint32_t length,
                   int32_t* HWY_RESTRICT terms) {
  for (uint32_t at = 0; at < length; ++at) terms[at] = weights[at] * inputs[at];
}

void multiply_wide_tile(const int64_t* HWY_RESTRICT weights, const int64_t* HWY_RESTRICT inputs,
                        uint32_t length, int limb, int32_t* HWY_RESTRICT terms) {
  for (uint32_t at = 0; at < length; ++at) {
    const int64_t product = weights[at] * inputs[at];
    const auto bits = static_cast<int32_t>(std::abs(product) >> (limb * kLimbBits) & ((1 << kLimbBits) - 1));
    terms[at] = product < 0 ? -bits : bits;
  }
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(round_tile);
HWY_EXPORT(multiply_tile);
HWY_EXPORT(multiply_wide_tile);

void round_products(const ProductTile& tile, const StoredLines& to_fetch, int32_t* terms, uint32_t stride) {
  HWY_DYNAMIC_DISPATCH(round_tile)(tile, to_fetch, terms, stride);
}

void multiply_integers(const Addend& addend, uint32_t row, uint32_t first, uint32_t length, int32_t* terms) {
  const std::byte* weights = addend.weights.data + row * addend.weights.line_bytes;
  if (addend.weights.type == ElementType::i32) {
    const auto at = [first](const std::byte* line) { return reinterpret_cast<const int32_t*>(line) + first; };
    HWY_DYNAMIC_DISPATCH(multiply_tile)(at(weights), at(addend.inputs), length, terms);
  } else {
    const auto at = [first](const std::byte* line) { return reinterpret_cast<const int64_t*>(line) + first; };
    HWY_DYNAMIC_DISPATCH(multiply_wide_tile)(at(weights), at(addend.inputs), length, addend.limb, terms);
  }
}

}  // namespace wiremul
#endif
