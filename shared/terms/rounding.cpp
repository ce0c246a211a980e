#include "shared/terms/rounding.h"

#include <algorithm>
#include <array>

#include "shared/terms/tiles.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shared/terms/rounding.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void round_tile(const Addend& addend, const ProductTile& shape, const float* HWY_RESTRICT weights,
                int32_t* HWY_RESTRICT terms) {
  const ProductTile tile = shape;
  const hn::CappedTag<float, kTermPadding> floats;
  const hn::RebindToSigned<decltype(floats)> integers;
  const uint32_t lanes = hn::Lanes(floats);
  const bool coarse = addend.weight_scale != 0;
  const bool windowed = addend.least > 1 || addend.most < kLargestTerm;
  const auto weight_scale = hn::Set(floats, addend.weight_scale);
  const auto least = hn::Set(integers, addend.least);
  const auto most = hn::Set(integers, addend.most);

  // Inputs end where the line does, so its last partial vector reads padded copies.
  const uint32_t whole = tile.length / lanes * lanes;
  std::array<float, kTermPadding> last_inputs{};
  std::array<float, kTermPadding> last_centre{};
  if (tile.axis == InputAxis::element) {
    std::copy(tile.inputs + whole, tile.inputs + tile.length, last_inputs.begin());
  }
  if (tile.centre) std::copy(tile.centre + whole, tile.centre + tile.length, last_centre.begin());

  for (uint32_t line = 0; line < tile.lines; ++line, weights += tile.stride, terms += tile.stride) {
    const auto line_input = hn::Set(floats, tile.axis == InputAxis::line ? tile.inputs[line] : 0);
    const auto terms_at = [&](uint32_t at, const float* inputs, const float* centre,
                              uint32_t index) HWY_ATTR {
      auto weight = hn::Load(floats, weights + at);
      if (tile.centre) weight = hn::Sub(weight, hn::LoadU(floats, centre + index));
      if (coarse) weight = hn::Round(hn::Mul(weight, weight_scale));
      const auto input = tile.axis == InputAxis::line ? line_input : hn::LoadU(floats, inputs + index);
      const auto term = hn::ConvertTo(integers, hn::Round(hn::Mul(weight, input)));
      if (!windowed) return term;
      const auto magnitude = hn::Abs(term);
      return hn::IfThenZeroElse(hn::Or(hn::Lt(magnitude, least), hn::Gt(magnitude, most)), term);
    };
    uint32_t at = 0;
    for (; at < whole; at += lanes)
      hn::Store(terms_at(at, tile.inputs, tile.centre, at), integers, terms + at);
    if (at < tile.length) {
      const auto last = terms_at(at, last_inputs.data(), last_centre.data(), 0);
      hn::Store(hn::IfThenElseZero(hn::FirstN(integers, tile.length - at), last), integers, terms + at);
      at += lanes;
    }
    for (; at < tile.stride; at += lanes) hn::Store(hn::Zero(integers), integers, terms + at);
  }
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

void round_products(const Addend& addend, const ProductTile& tile, const float* weights, int32_t* terms) {
  HWY_DYNAMIC_DISPATCH(round_tile)(addend, tile, weights, terms);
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
