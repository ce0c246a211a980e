// Highway includes this once for each SIMD target, so its guard toggles.
#if defined(WIREMUL_SWITCHML_ENTRIES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_SWITCHML_ENTRIES_INL_H
#undef WIREMUL_SWITCHML_ENTRIES_INL_H
#else
#define WIREMUL_SWITCHML_ENTRIES_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>

#include "shared/wire/byte_order-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::switchml::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A whole number of these vectors fills any packet.
using Words = hn::CappedTag<int32_t, 16>;

HWY_INLINE hn::Vec<Words> load_entries(const std::byte* entries, size_t first) {
  return wiremul::HWY_NAMESPACE::swap_bytes(
      Words(), hn::LoadU(Words(), reinterpret_cast<const int32_t*>(entries) + first));
}

HWY_INLINE void store_entries(hn::Vec<Words> words, std::byte* entries, size_t first) {
  hn::StoreU(wiremul::HWY_NAMESPACE::swap_bytes(Words(), words), Words(),
             reinterpret_cast<int32_t*>(entries) + first);
}

}  // namespace wiremul::switchml::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
