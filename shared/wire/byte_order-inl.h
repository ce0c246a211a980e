// Included once for each SIMD target, so its guard toggles.
#if defined(WIREMUL_WIRE_BYTE_ORDER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_WIRE_BYTE_ORDER_INL_H
#undef WIREMUL_WIRE_BYTE_ORDER_INL_H
#else
#define WIREMUL_WIRE_BYTE_ORDER_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
// Turns 16-bit lanes into big-endian, or back.
template <class Tag>
HWY_INLINE hn::Vec<Tag> swap_short_bytes(Tag tag, hn::Vec<Tag> shorts) {
  alignas(16) static constexpr uint8_t kOrder[16] = {1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14};
  const hn::Repartition<uint8_t, Tag> bytes;
  return hn::BitCast(tag, hn::TableLookupBytes(hn::BitCast(bytes, shorts), hn::LoadDup128(bytes, kOrder)));
}
#endif

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
