#include "allreduce/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "allreduce/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "shared/switchml/entries-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::allreduce::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using switchml::HWY_NAMESPACE::load_entries;
using switchml::HWY_NAMESPACE::store_entries;
using switchml::HWY_NAMESPACE::Words;
using Floats = hn::Rebind<float, Words>;

// As integers, the magnitudes of floats keep their order, and NaN is above infinity.
Magnitude measure(const float* values, size_t count) {
  const auto infinity = hn::Set(Words(), 0x7f80'0000);
  auto largest = hn::Zero(Words());
  auto largest_finite = largest;
  for (size_t at = 0; at < count; at += hn::Lanes(Words())) {
    const auto bits = hn::BitCast(Words(), hn::Abs(hn::LoadU(Floats(), values + at)));
    largest = hn::Max(largest, bits);
    largest_finite = hn::Max(largest_finite, hn::IfThenElseZero(hn::Lt(bits, infinity), bits));
  }
  return {static_cast<uint32_t>(hn::GetLane(hn::MaxOfLanes(Words(), largest_finite))),
          hn::AllTrue(Words(), hn::Lt(largest, infinity))};
}

void quantise(const float* HWY_RESTRICT values, size_t count, Scale scale, std::byte* HWY_RESTRICT entries) {
  const auto first = hn::Set(Floats(), scale.first);
  const auto second = hn::Set(Floats(), scale.second);
  for (size_t at = 0; at < count; at += hn::Lanes(Words())) {
    const auto value = hn::LoadU(Floats(), values + at);
    const auto finite = hn::IfThenElseZero(hn::IsFinite(value), value);
    store_entries(hn::NearestInt(hn::Mul(hn::Mul(finite, first), second)), entries, at);
  }
}

void restore(const std::byte* HWY_RESTRICT entries, size_t count, Scale scale, float* HWY_RESTRICT values) {
  const auto second = hn::Set(Floats(), scale.second);
  const auto inverse_of_first = hn::Set(Floats(), scale.inverse_of_first);
  for (size_t at = 0; at < count; at += hn::Lanes(Words())) {
    const auto sum = hn::ConvertTo(Floats(), load_entries(entries, at));
    hn::StoreU(hn::Mul(hn::Div(sum, second), inverse_of_first), Floats(), values + at);
  }
}

void to_wire(const int32_t* HWY_RESTRICT values, size_t count, std::byte* HWY_RESTRICT entries) {
  for (size_t at = 0; at < count; at += hn::Lanes(Words())) {
    store_entries(hn::LoadU(Words(), values + at), entries, at);
  }
}

void from_wire(const std::byte* HWY_RESTRICT entries, size_t count, int32_t* HWY_RESTRICT values) {
  for (size_t at = 0; at < count; at += hn::Lanes(Words())) {
    hn::StoreU(load_entries(entries, at), Words(), values + at);
  }
}

}  // namespace wiremul::allreduce::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul::allreduce {

HWY_EXPORT(measure);
HWY_EXPORT(quantise);
HWY_EXPORT(restore);
HWY_EXPORT(to_wire);
HWY_EXPORT(from_wire);

Magnitude measure_floats(const float* values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(measure)(values, count);
}

void encode_floats(const float* values, size_t count, Scale scale, std::byte* entries) {
  HWY_DYNAMIC_DISPATCH(quantise)(values, count, scale, entries);
}

void decode_floats(const std::byte* entries, size_t count, Scale scale, float* values) {
  HWY_DYNAMIC_DISPATCH(restore)(entries, count, scale, values);
}

void encode_integers(const int32_t* values, size_t count, std::byte* entries) {
  HWY_DYNAMIC_DISPATCH(to_wire)(values, count, entries);
}

void decode_integers(const std::byte* entries, size_t count, int32_t* values) {
  HWY_DYNAMIC_DISPATCH(from_wire)(entries, count, values);
}

}  // namespace wiremul::allreduce
#endif
