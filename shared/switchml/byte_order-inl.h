// Highway includes this once for each SIMD target, so its guard toggles.
#if defined(WIREMUL_BYTE_ORDER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_BYTE_ORDER_INL_H
#undef WIREMUL_BYTE_ORDER_INL_H
#else
#define WIREMUL_BYTE_ORDER_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace wiremul::switchml::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A whole number of these vectors fills any packet.
using Words = hn::CappedTag<int32_t, 16>;

HWY_INLINE hn::Vec<Words> swap_bytes(hn::Vec<Words> words) {
  alignas(16) static constexpr int32_t kOrder[] = {0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f};
  return hn::TableLookupBytes(words, hn::LoadDup128(Words(), kOrder));
}

HWY_INLINE hn::Vec<Words> load_entries(const std::byte* entries, size_t first) {
  return swap_bytes(hn::LoadU(Words(), reinterpret_cast<const int32_t*>(entries) + first));
}

HWY_INLINE void store_entries(hn::Vec<Words> words, std::byte* entries, size_t first) {
  hn::StoreU(swap_bytes(words), Words(), reinterpret_cast<int32_t*>(entries) + first);
}

}  // namespace wiremul::switchml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
