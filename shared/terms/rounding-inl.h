// The one place where a product becomes a term. Included once for each SIMD target, so its guard toggles.
#if defined(WIREMUL_TERMS_ROUNDING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_TERMS_ROUNDING_INL_H
#undef WIREMUL_TERMS_ROUNDING_INL_H
#else
#define WIREMUL_TERMS_ROUNDING_INL_H
#endif

#include <hwy/highway.h>

#include <cmath>
#include <cstring>

#include "shared/terms/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kTermPadding>;
using Words = hn::CappedTag<int32_t, kTermPadding>;

// Highway's NearestInt takes five more instructions to saturate, and no product is that large.
HWY_INLINE hn::Vec<Words> nearest_integers(hn::Vec<Floats> values) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Words(), std::lrint(hn::GetLane(values)));
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_cvtps_epi32(values.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return {_mm512_maskz_cvtps_epi32(UINT16_MAX, values.raw)};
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

// Gives a vector of a tile's terms. `plain` leaves the weight scale and the window out.
template <InputAxis axis, bool centred, bool plain>
class Rounder {
 public:
  static constexpr InputAxis kAxis = axis;

  explicit Rounder(const ProductTile& tile)
      : tile_(tile),
        weight_scale_(tile.addend->weight_scale),
        least_(tile.addend->least),
        most_(tile.addend->most) {}

  HWY_INLINE hn::Vec<Words> operator()(size_t line, size_t at) const {
    const Floats floats;
    auto weight = load_unaligned(tile_.weights + line * tile_.line_bytes + at * sizeof(float));
    if (centred) weight = hn::Sub(weight, hn::LoadU(floats, tile_.centre + at));
    if (!plain && weight_scale_ != 0)
      weight = hn::ConvertTo(floats, nearest_integers(hn::Mul(weight, hn::Set(floats, weight_scale_))));
    const auto input =
        axis == InputAxis::line ? hn::Set(floats, tile_.inputs[line]) : hn::LoadU(floats, tile_.inputs + at);
    const auto term = nearest_integers(hn::Mul(weight, input));
    if (plain) return term;
    const auto magnitude = hn::Abs(term);
    return hn::IfThenZeroElse(
        hn::Or(hn::Lt(magnitude, hn::Set(Words(), least_)), hn::Gt(magnitude, hn::Set(Words(), most_))),
        term);
  }

 private:
  ProductTile tile_;
  float weight_scale_;
  int32_t least_;
  int32_t most_;
};

template <bool plain, class Visit>
HWY_INLINE auto with_shaped_rounder(const ProductTile& tile, Visit visit) {
  if (tile.axis == InputAxis::line) return visit(Rounder<InputAxis::line, false, plain>(tile));
  if (tile.centre) return visit(Rounder<InputAxis::element, true, plain>(tile));
  return visit(Rounder<InputAxis::element, false, plain>(tile));
}

// Calls `visit` with the Rounder that does no more than the tile needs.
template <class Visit>
HWY_INLINE auto with_rounder(const ProductTile& tile, Visit visit) {
  const Addend& addend = *tile.addend;
  const bool plain = addend.weight_scale == 0 && addend.least <= 1 && addend.most == kLargestTerm;
  return plain ? with_shaped_rounder<true>(tile, visit) : with_shaped_rounder<false>(tile, visit);
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
