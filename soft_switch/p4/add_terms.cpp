#include "soft_switch/p4/add_terms.h"

#include <algorithm>

#include "shared/wire/register_frame.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "soft_switch/p4/add_terms.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "shared/wire/byte_order-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

// A payload's terms for one register always fit 32 bits together, so only those totals are widened.
template <uint32_t width>
void add_runs(const int16_t* HWY_RESTRICT terms, uint32_t shift, uint64_t* HWY_RESTRICT registers) {
#if HWY_TARGET == HWY_SCALAR
  for (uint32_t at = 0; at < kPayloadTerms; ++at) {
    registers[at % width] += static_cast<uint64_t>(static_cast<int16_t>(__builtin_bswap16(terms[at])))
                             << shift;
  }
#else
  const hn::CappedTag<int16_t, 16> shorts;
  const hn::Repartition<int32_t, decltype(shorts)> pairs;
  const uint32_t lanes = hn::Lanes(shorts);
  const uint32_t period = std::max(width, lanes);
  HWY_ALIGN int32_t totals[kWideRun];
  for (uint32_t first = 0; first < period; first += lanes) {
    auto even = hn::Zero(pairs);
    auto odd = hn::Zero(pairs);
    HWY_UNROLL(8)
    for (uint32_t at = first; at < kPayloadTerms; at += period) {
      const auto both = hn::BitCast(pairs, swap_bytes(shorts, hn::LoadU(shorts, terms + at)));
      even = hn::Add(even, hn::ShiftRight<16>(hn::ShiftLeft<16>(both)));
      odd = hn::Add(odd, hn::ShiftRight<16>(both));
    }
    const hn::RebindToUnsigned<decltype(pairs)> bits;
    hn::StoreInterleaved2(hn::BitCast(bits, even), hn::BitCast(bits, odd), bits,
                          reinterpret_cast<uint32_t*>(totals + first));
  }
  for (uint32_t first = 0; first < period; first += width) {
    for (uint32_t at = 0; at < width; ++at)
      registers[at] += static_cast<uint64_t>(totals[first + at]) << shift;
  }
#endif
}

void add_payload(const std::byte* payload, uint32_t width, uint32_t shift, uint64_t* registers) {
  const auto* terms = reinterpret_cast<const int16_t*>(payload);
  width == kNarrowRun ? add_runs<kNarrowRun>(terms, shift, registers)
                      : add_runs<kWideRun>(terms, shift, registers);
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(add_payload);

void add_terms(const std::byte* payload, uint32_t width, uint32_t shift, uint64_t* registers) {
  HWY_DYNAMIC_DISPATCH(add_payload)(payload, width, shift, registers);
}

}  // namespace wiremul
#endif
