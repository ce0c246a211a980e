// Decoders for one block of each quantised type. Each does its float operations in the order that ggml
// does, so the bits are the same. Highway includes this file once for each SIMD target.
#if defined(WIREMUL_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_BLOCKS_INL_H
#undef WIREMUL_BLOCKS_INL_H
#else
#define WIREMUL_BLOCKS_INL_H
#endif

#include <array>
#include <bit>

#include "shared/tensor/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE::decoding {

// Scale, 32 signed bytes.
HWY_INLINE void decode_q8_0(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  const Floats scale = broadcast_f16(block);
  WIREMUL_UNROLL for (size_t i = 0; i < 32; i += kLanes) {
    store(scaled(load_signed(block + 2 + i), scale), out + i);
  }
}

// Element i is the low nibble of byte i, and element i + 16 the high one. `value` gets a code and its index.
template <class Value>
HWY_INLINE void decode_nibbles(const uint8_t* HWY_RESTRICT codes, float* HWY_RESTRICT out, Value value) {
  WIREMUL_UNROLL for (size_t i = 0; i < 16; i += kLanes) {
    const Ints bytes = load_unsigned(codes + i);
    store(value(field(bytes, 0, 4), i), out + i);
    store(value(hn::ShiftRight<4>(bytes), i + 16), out + i + 16);
  }
}

// Scale, nibbles.
HWY_INLINE void decode_q4_0(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  const Floats scale = broadcast_f16(block);
  decode_nibbles(block + 2, out, [&](Ints code, size_t) HWY_ATTR { return scaled(minus(code, 8), scale); });
}

// Scale, offset, nibbles.
HWY_INLINE void decode_q4_1(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  const Floats scale = broadcast_f16(block);
  const Floats offset = broadcast_f16(block + 2);
  decode_nibbles(block + 4, out,
                 [&](Ints code, size_t) HWY_ATTR { return hn::Add(scaled(code, scale), offset); });
}

// Scale, 32 fifth bits, nibbles.
HWY_INLINE void decode_q5_0(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  const Floats scale = broadcast_f16(block);
  const Ints fifths = splat(read<int32_t>(block + 2));
  decode_nibbles(block + 6, out, [&](Ints code, size_t i) HWY_ATTR {
    return scaled(minus(add_where_set(code, 16, fifths, one_bit_each(i)), 16), scale);
  });
}

// Scale, offset, 32 fifth bits, nibbles.
HWY_INLINE void decode_q5_1(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  const Floats scale = broadcast_f16(block);
  const Floats offset = broadcast_f16(block + 2);
  const Ints fifths = splat(read<int32_t>(block + 4));
  decode_nibbles(block + 8, out, [&](Ints code, size_t i) HWY_ATTR {
    return hn::Add(scaled(add_where_set(code, 16, fifths, one_bit_each(i)), scale), offset);
  });
}

// Scale, nibbles that index a table.
HWY_INLINE void decode_iq4_nl(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  alignas(16) static constexpr Levels kLevels{-127, -104, -83, -65, -49, -35, -22, -10,
                                              1,    13,   25,  38,  53,  69,  89,  113};
  const Floats scale = broadcast_f16(block);
  decode_nibbles(block + 2, out,
                 [&](Ints code, size_t) HWY_ATTR { return scaled(look_up(kLevels, code), scale); });
}

// E2M1 values are doubled to make them integers, so the E8M0 scale is halved: 2^(exponent - 128).
alignas(16) constexpr Levels kDoubledFp4{0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

HWY_INLINE Floats halved_e8m0(uint32_t exponent) {
  return hn::Set(kFloats, std::bit_cast<float>(exponent < 2 ? 0x200000U << exponent : (exponent - 1) << 23));
}

// Exponent, nibbles.
HWY_INLINE void decode_mxfp4(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  const Floats scale = halved_e8m0(block[0]);
  decode_nibbles(block + 1, out,
                 [&](Ints code, size_t) HWY_ATTR { return scaled(look_up(kDoubledFp4, code), scale); });
}

// Unlike in GGUF, a byte's two nibbles are neighbours.
HWY_INLINE void decode_mxfp4_split(const uint8_t* HWY_RESTRICT block, uint8_t exponent,
                                   float* HWY_RESTRICT out) {
  constexpr hn::CappedTag<uint16_t, 16> pairs;
  alignas(32) std::array<uint16_t, 16> codes;
  WIREMUL_UNROLL for (size_t i = 0; i < 16; i += hn::MaxLanes(pairs)) {
    const auto bytes = hn::PromoteTo(pairs, hn::LoadU(hn::Rebind<uint8_t, decltype(pairs)>(), block + i));
    hn::Store(hn::And(hn::Or(bytes, hn::ShiftLeft<4>(bytes)), hn::Set(pairs, 0x0f0f)), pairs, &codes[i]);
  }
  const Floats scale = halved_e8m0(exponent);
  WIREMUL_UNROLL for (size_t i = 0; i < 32; i += kLanes) {
    const Ints code = load_unsigned(reinterpret_cast<const uint8_t*>(codes.data()) + i);
    store(scaled(look_up(kDoubledFp4, code), scale), out + i);
  }
}

// The K types hold 256 elements in eight stripes of 32. Stripes share bytes, each taking a few bits of them.

// Two bits of the elements from `index` on, out of 64 bytes.
HWY_INLINE Ints two_bits(const uint8_t* bytes, size_t index) {
  return field(load_unsigned(bytes + index / 128 * 32 + index % 32), index / 32 % 4 * 2, 2);
}

// `codes` plus `amount` where the element's own bit, out of 32 bytes, is set.
HWY_INLINE Ints add_high_bit(Ints codes, int32_t amount, const uint8_t* bytes, size_t index) {
  return add_where_set(codes, amount, load_unsigned(bytes + index % 32), splat(1 << (index / 32)));
}

// 16 group scales and minima in nibbles, two-bit codes, scale, scale of the minima.
HWY_INLINE void decode_q2_k(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  const Floats scale = broadcast_f16(block + 80);
  const Floats minimum_scale = broadcast_f16(block + 82);
  alignas(64) std::array<float, 16> steps;
  alignas(64) std::array<float, 16> minima;
  WIREMUL_UNROLL for (size_t i = 0; i < 16; i += kLanes) {
    const Ints both = load_unsigned(block + i);
    store(scaled(field(both, 0, 4), scale), &steps[i]);
    store(scaled(field(both, 4, 4), minimum_scale), &minima[i]);
  }
  WIREMUL_UNROLL for (size_t i = 0; i < 256; i += kLanes) {
    const Floats value = scaled(two_bits(block + 16, i), hn::Set(kFloats, steps[i / 16]));
    store(hn::Sub(value, hn::Set(kFloats, minima[i / 16])), out + i);
  }
}

// Third bits, two-bit codes, 16 six-bit group scales (8 bytes of nibbles, 4 of upper bits), scale.
HWY_INLINE void decode_q3_k(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  std::array<uint32_t, 4> unpacked;
  WIREMUL_UNROLL for (size_t k = 0; k < 4; ++k) {
    const uint32_t low = read<uint32_t>(block + 96 + k % 2 * 4) >> (k / 2 * 4) & 0x0f0f0f0f;
    unpacked[k] = low | (read<uint32_t>(block + 104) >> (2 * k) & 0x03030303) << 4;
  }
  const Floats scale = broadcast_f16(block + 108);
  alignas(64) std::array<float, 16> steps;
  WIREMUL_UNROLL for (size_t i = 0; i < 16; i += kLanes) {
    const Ints group = load_unsigned(reinterpret_cast<const uint8_t*>(unpacked.data()) + i);
    store(scaled(minus(group, 32), scale), &steps[i]);
  }
  WIREMUL_UNROLL for (size_t i = 0; i < 256; i += kLanes) {
    const Ints code = add_high_bit(two_bits(block + 32, i), 4, block, i);
    store(scaled(minus(code, 4), hn::Set(kFloats, steps[i / 16])), out + i);
  }
}

// Scale, scale of the minima, 8 six-bit scales and 8 minima in 12 bytes, fifth bits if any, nibbles.
template <bool five_bits>
HWY_INLINE void decode_q4_or_q5_k(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  constexpr hn::CappedTag<float, 8> stripes;
  alignas(32) std::array<std::array<float, 8>, 2> factors;  // Steps, then minima.
  WIREMUL_UNROLL for (size_t k = 0; k < 2; ++k) {
    // The first four are the low six bits of a byte each. The rest have a nibble, and the two bits left over.
    const auto first = read<uint32_t>(block + 4 + 4 * k);
    const uint32_t rest = (read<uint32_t>(block + 12) >> (4 * k) & 0x0f0f0f0f) | (first >> 2 & 0x30303030);
    const uint64_t unpacked = (first & 0x3f3f3f3f) | uint64_t{rest} << 32;
    const auto scale = hn::Set(stripes, hn::GetLane(broadcast_f16(block + 2 * k)));
    WIREMUL_UNROLL for (size_t i = 0; i < 8; i += hn::MaxLanes(stripes)) {
      const auto bytes = hn::LoadU(hn::Rebind<uint8_t, decltype(stripes)>(),
                                   reinterpret_cast<const uint8_t*>(&unpacked) + i);
      const auto whole = hn::PromoteTo(hn::RebindToSigned<decltype(stripes)>(), bytes);
      hn::Store(hn::Mul(hn::ConvertTo(stripes, whole), scale), stripes, &factors[k][i]);
    }
  }
  const uint8_t* nibbles = block + (five_bits ? 48 : 16);
  WIREMUL_UNROLL for (size_t i = 0; i < 256; i += kLanes) {
    Ints code = field(load_unsigned(nibbles + i / 64 * 32 + i % 32), i / 32 % 2 * 4, 4);
    if constexpr (five_bits) code = add_high_bit(code, 16, block + 16, i);
    const Floats value = scaled(code, hn::Set(kFloats, factors[0][i / 32]));
    store(hn::Sub(value, hn::Set(kFloats, factors[1][i / 32])), out + i);
  }
}

// Nibbles, upper two bits, 16 signed group scales, scale.
HWY_INLINE void decode_q6_k(const uint8_t* HWY_RESTRICT block, float* HWY_RESTRICT out) {
  const Floats scale = broadcast_f16(block + 208);
  alignas(64) std::array<float, 16> steps;
  WIREMUL_UNROLL for (size_t i = 0; i < 16; i += kLanes) {
    store(scaled(load_signed(block + 192 + i), scale), &steps[i]);
  }
  WIREMUL_UNROLL for (size_t i = 0; i < 256; i += kLanes) {
    const Ints low = field(load_unsigned(block + i / 128 * 64 + i % 64), i / 64 % 2 * 4, 4);
    const Ints code = hn::Or(low, hn::ShiftLeft<4>(two_bits(block + 128, i)));
    store(scaled(minus(code, 32), hn::Set(kFloats, steps[i / 16])), out + i);
  }
}

}  // namespace wiremul::HWY_NAMESPACE::decoding
HWY_AFTER_NAMESPACE();

#endif
