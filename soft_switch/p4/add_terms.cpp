#include "soft_switch/p4/add_terms.h"

#include "shared/wire/register_frame.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "soft_switch/p4/add_terms.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "shared/wire/byte_order-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

template <class Wide>
HWY_INLINE void add_runs(Wide wide, const int32_t* HWY_RESTRICT terms, uint32_t width,
                         uint64_t* HWY_RESTRICT registers) {
  const hn::Rebind<int32_t, Wide> narrow;
  const hn::RebindToSigned<Wide> signed_wide;
  const auto terms_at = [&](uint32_t at) HWY_ATTR {
    return hn::BitCast(wide, hn::PromoteTo(signed_wide, swap_bytes(narrow, hn::LoadU(narrow, terms + at))));
  };
  if (width == kPayloadTerms) {
    HWY_UNROLL(4)
    for (uint32_t at = 0; at < kPayloadTerms; at += hn::Lanes(wide)) {
      hn::StoreU(hn::Add(hn::LoadU(wide, registers + at), terms_at(at)), wide, registers + at);
    }
    return;
  }
  for (uint32_t first = 0; first < width; first += hn::Lanes(wide)) {
    auto sums = hn::LoadU(wide, registers + first);
    for (uint32_t at = first; at < kPayloadTerms; at += 2 * width) {
      sums = hn::Add(sums, hn::Add(terms_at(at), terms_at(at + width)));
    }
    hn::StoreU(sums, wide, registers + first);
  }
}

void add_payload(const std::byte* payload, uint32_t width, uint64_t* registers) {
  const auto* terms = reinterpret_cast<const int32_t*>(payload);
  if (width >= 4) return add_runs(hn::CappedTag<uint64_t, 4>(), terms, width, registers);
  for (uint32_t at = 0; at < kPayloadTerms; ++at) {
    registers[at % width] +=
        static_cast<int32_t>(__builtin_bswap32(load<uint32_t>(payload + at * sizeof(int32_t))));
  }
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(add_payload);

void add_terms(const std::byte* payload, uint32_t width, uint64_t* registers) {
  HWY_DYNAMIC_DISPATCH(add_payload)(payload, width, registers);
}

}  // namespace wiremul
#endif
