// Included once for each SIMD target, so its guard toggles.
#if defined(WIREMUL_PLANNER_CHECKSUM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_PLANNER_CHECKSUM_INL_H
#undef WIREMUL_PLANNER_CHECKSUM_INL_H
#else
#define WIREMUL_PLANNER_CHECKSUM_INL_H
#endif

#include <hwy/highway.h>

#include "shared/terms/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

// Each term is weighted before anything is added, so no row's sum ever exists here.
class Checksum {
 public:
#if HWY_TARGET == HWY_SCALAR
  void add(hn::Vec<Words> terms, hn::Vec<Words> weights) {
    sum_ += int64_t{hn::GetLane(terms)} * hn::GetLane(weights);
  }
  uint64_t total() const { return sum_; }

 private:
  uint64_t sum_ = 0;
#else
  Checksum() : sums_(hn::Zero(Wide())) {}

  HWY_INLINE void add(hn::Vec<Words> terms, hn::Vec<Words> weights) {
    const auto even = hn::BitCast(Wide(), hn::MulEven(terms, weights));
    const auto odd = hn::BitCast(Wide(), hn::MulEven(odd_lanes(terms), odd_lanes(weights)));
    sums_ = hn::Add(sums_, hn::Add(even, odd));
  }
  HWY_INLINE uint64_t total() const { return hn::GetLane(hn::SumOfLanes(Wide(), sums_)); }

 private:
  using Wide = hn::Repartition<uint64_t, Words>;

  static HWY_INLINE hn::Vec<Words> odd_lanes(hn::Vec<Words> words) {
    return hn::BitCast(Words(), hn::ShiftRight<32>(hn::BitCast(Wide(), words)));
  }

  hn::Vec<Wide> sums_;
#endif
};

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
