#include "shared/terms/rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "shared/terms/tiles.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shared/terms/rounding.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kTermPadding>;

HWY_INLINE auto nearest_integers(hn::Vec<Floats> values) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(hn::RebindToSigned<Floats>(),
                 std::lrint(hn::GetLane(values)));  // Highway's differs near halves.
#else
  return hn::NearestInt(values);
#endif
}

HWY_INLINE hn::Vec<Floats> load_unaligned(const std::byte* from) {
#if HWY_TARGET == HWY_SCALAR
  float value = 0;
  std::memcpy(&value, from, sizeof value);
  return hn::Set(Floats(), value);
#else
  return hn::BitCast(Floats(),
                     hn::LoadU(hn::Repartition<uint8_t, Floats>(), reinterpret_cast<const uint8_t*>(from)));
#endif
}

// `plain` leaves the weight scale and the window out of the loop.
template <InputAxis axis, bool centred, bool plain>
void round_lines(const Addend& addend, const ProductTile tile, int32_t* HWY_RESTRICT terms) {
  const Floats floats;
  const hn::RebindToSigned<Floats> integers;
  const bool coarse = addend.weight_scale != 0;
  const auto weight_scale = hn::Set(floats, addend.weight_scale);
  const auto least = hn::Set(integers, addend.least);
  const auto most = hn::Set(integers, addend.most);

  // Weights and inputs end where a line does, so its last terms come from copies that are padded with zeros.
  const uint32_t whole = tile.length / kTermPadding * kTermPadding;
  const size_t rest_bytes = (tile.length - whole) * sizeof(float);
  std::array<float, kTermPadding> last_weights{};
  std::array<float, kTermPadding> last_inputs{};
  std::array<float, kTermPadding> last_centre{};
  if (rest_bytes != 0 && axis == InputAxis::element)
    std::memcpy(last_inputs.data(), tile.inputs + whole, rest_bytes);
  if (rest_bytes != 0 && centred) std::memcpy(last_centre.data(), tile.centre + whole, rest_bytes);
  LineFetcher fetcher(tile.upcoming, whole / kTermPadding);

  for (uint32_t line = 0; line < tile.lines; ++line, terms += tile.stride) {
    const auto line_input = hn::Set(floats, axis == InputAxis::line ? tile.inputs[line] : 0);
    const auto round_group = [&](const std::byte* weights, const float* inputs, const float* centre,
                                 uint32_t first, int32_t* out) HWY_ATTR {
      for (uint32_t at = first; at < first + kTermPadding; at += hn::Lanes(floats)) {
        auto weight = load_unaligned(weights + at * sizeof(float));
        if (centred) weight = hn::Sub(weight, hn::LoadU(floats, centre + at));
        if (!plain && coarse) weight = hn::ConvertTo(floats, nearest_integers(hn::Mul(weight, weight_scale)));
        auto term = nearest_integers(
            hn::Mul(weight, axis == InputAxis::line ? line_input : hn::LoadU(floats, inputs + at)));
        if (!plain)
          term = hn::IfThenZeroElse(hn::Or(hn::Lt(hn::Abs(term), least), hn::Gt(hn::Abs(term), most)), term);
        hn::Store(term, integers, out + at);
      }
    };
    const std::byte* weights = tile.weights.start + line * tile.weights.stride;
    fetcher.start(line);
    for (uint32_t at = 0; at < whole; at += kTermPadding) {
      fetcher.step();
      round_group(weights, tile.inputs, tile.centre, at, terms);
    }
    if (whole == tile.stride) continue;
    std::fill(terms + whole, terms + tile.stride, 0);
    std::memcpy(last_weights.data(), weights + whole * sizeof(float), rest_bytes);
    round_group(reinterpret_cast<const std::byte*>(last_weights.data()), last_inputs.data(),
                last_centre.data(), 0, terms + whole);
  }
}

template <bool plain>
void round_by_shape(const Addend& addend, const ProductTile& tile, int32_t* terms) {
  if (tile.axis == InputAxis::line) return round_lines<InputAxis::line, false, plain>(addend, tile, terms);
  if (tile.centre) return round_lines<InputAxis::element, true, plain>(addend, tile, terms);
  round_lines<InputAxis::element, false, plain>(addend, tile, terms);
}

void round_tile(const Addend& addend, const ProductTile& tile, int32_t* terms) {
  const bool plain = addend.weight_scale == 0 && addend.least <= 1 && addend.most == kLargestTerm;
  plain ? round_by_shape<true>(addend, tile, terms) : round_by_shape<false>(addend, tile, terms);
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

void round_products(const Addend& addend, const ProductTile& tile, int32_t* terms) {
  HWY_DYNAMIC_DISPATCH(round_tile)(addend, tile, terms);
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
