// The vector operations that decoders are written in. Highway includes this file once for each SIMD target.
#if defined(WIREMUL_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_LANES_INL_H
#undef WIREMUL_LANES_INL_H
#else
#define WIREMUL_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <cstring>

// Unrolling a block's loop turns its offsets and shifts into constants.
#undef WIREMUL_UNROLL
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
#define WIREMUL_UNROLL
#else
#define WIREMUL_UNROLL _Pragma("GCC unroll 64")
#endif

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE::decoding {

namespace hn = hwy::HWY_NAMESPACE;

// At most 16 lanes: the smallest group of elements that share a scale.
using FloatTag = hn::CappedTag<float, 16>;
constexpr FloatTag kFloats;
constexpr hn::RebindToSigned<FloatTag> kInts;
constexpr hn::Rebind<uint16_t, FloatTag> kHalves;
constexpr size_t kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<decltype(kInts)>;
using Halves = hn::Vec<decltype(kHalves)>;
using Levels = std::array<int8_t, 16>;

template <class T>
HWY_INLINE T read(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

HWY_INLINE Ints splat(int32_t value) { return hn::Set(kInts, value); }
HWY_INLINE Ints minus(Ints codes, int32_t amount) { return hn::Sub(codes, splat(amount)); }
HWY_INLINE Floats scaled(Ints codes, Floats scale) { return hn::Mul(hn::ConvertTo(kFloats, codes), scale); }
HWY_INLINE void store(Floats values, float* out) { hn::StoreU(values, kFloats, out); }

HWY_INLINE Ints load_unsigned(const uint8_t* bytes) {
  return hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<uint8_t, FloatTag>(), bytes));
}

HWY_INLINE Ints load_signed(const uint8_t* bytes) {
  return hn::PromoteTo(kInts,
                       hn::LoadU(hn::Rebind<int8_t, FloatTag>(), reinterpret_cast<const int8_t*>(bytes)));
}

HWY_INLINE Ints field(Ints bytes, int shift, int bits) {
  return hn::And(shift == 0 ? bytes : hn::ShiftRightSame(bytes, shift), splat((1 << bits) - 1));
}

HWY_INLINE Ints add_where_set(Ints codes, int32_t amount, Ints bits, Ints bit) {
  return hn::Add(codes, hn::IfThenElseZero(hn::TestBit(bits, bit), splat(amount)));
}

// Lane k has bit first + k set.
HWY_INLINE Ints one_bit_each(size_t first) {
  alignas(64) static constexpr auto kBits = [] {
    std::array<int32_t, 32> bits{};
    for (size_t i = 0; i < bits.size(); ++i) bits[i] = static_cast<int32_t>(1U << i);
    return bits;
  }();
  return hn::Load(kInts, &kBits[first]);
}

HWY_INLINE Ints look_up(const Levels& levels, Ints codes) {
#if HWY_TARGET == HWY_SCALAR
  return splat(levels[hn::GetLane(codes)]);
#else
  const auto table = hn::BitCast(kInts, hn::LoadDup128(hn::Repartition<int8_t, FloatTag>(), levels.data()));
  return hn::ShiftRight<24>(hn::TableLookupBytes(table, hn::ShiftLeft<24>(codes)));
#endif
}

HWY_INLINE Floats widen_bf16(Halves halves) {
  return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(kInts, halves)));
}

HWY_INLINE Floats widen_f16(Halves halves) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::PromoteTo(kFloats, hn::BitCast(hn::Rebind<hwy::float16_t, FloatTag>(), halves));
#else
  // Highway's emulation turns Inf and NaN into finite numbers, which would hide a damaged model.
  const Ints bits = hn::PromoteTo(kInts, halves);
  const Ints magnitude = field(bits, 0, 15);
  const Ints moved = hn::ShiftLeft<13>(magnitude);
  Ints wide = hn::Add(moved, splat((127 - 15) << 23));
  const Ints subnormal = hn::BitCast(kInts, scaled(magnitude, hn::Set(kFloats, 0x1p-24F)));
  wide = hn::IfThenElse(hn::Lt(magnitude, splat(0x0400)), subnormal, wide);
  wide = hn::IfThenElse(hn::Eq(magnitude, splat(0x7c00)), splat(0x7f800000), wide);
  wide = hn::IfThenElse(hn::Gt(magnitude, splat(0x7c00)), hn::Or(moved, splat(0x7fc00000)), wide);
  return hn::BitCast(kFloats, hn::Or(wide, hn::ShiftLeft<16>(hn::Xor(bits, magnitude))));
#endif
}

HWY_INLINE Floats broadcast_f16(const uint8_t* bytes) {
  return widen_f16(hn::Set(kHalves, read<uint16_t>(bytes)));
}

}  // namespace wiremul::HWY_NAMESPACE::decoding
HWY_AFTER_NAMESPACE();

#endif
