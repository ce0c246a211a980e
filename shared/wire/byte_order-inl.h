// Included once for each SIMD target, so its guard toggles.
#if defined(WIREMUL_WIRE_BYTE_ORDER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_WIRE_BYTE_ORDER_INL_H
#undef WIREMUL_WIRE_BYTE_ORDER_INL_H
#else
#define WIREMUL_WIRE_BYTE_ORDER_INL_H
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Turns lanes into big-endian, or back.
template <class Tag>
HWY_INLINE hn::Vec<Tag> swap_bytes(Tag tag, hn::Vec<Tag> lanes) {
  alignas(16) static constexpr auto kOrder = [] {
    std::array<uint8_t, 16> order{};
    for (size_t at = 0; at < order.size(); ++at) order[at] = at ^ (sizeof(hn::TFromD<Tag>) - 1);
    return order;
  }();
  return hn::TableLookupBytes(lanes,
                              hn::LoadDup128(tag, reinterpret_cast<const hn::TFromD<Tag>*>(kOrder.data())));
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
