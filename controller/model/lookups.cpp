#include "controller/model/lookups.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "controller/model/lookups.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr size_t kMostLanes = 16;
using Tag = hn::CappedTag<float, kMostLanes>;
using Floats = hn::Vec<Tag>;

// Calls visit(pointer) for each whole vector, the last one in a copy padded with `padding`.
template <class Value, class Visit>
HWY_INLINE void for_each_vector(std::span<Value> values, float padding, Visit visit) {
  const size_t lanes = hn::Lanes(Tag());
  size_t done = 0;
  for (; done + lanes <= values.size(); done += lanes) visit(values.data() + done);
  if (done == values.size()) return;
  std::array<float, kMostLanes> tail;
  tail.fill(padding);
  std::copy(values.begin() + done, values.end(), tail.begin());
  visit(tail.data());
  if constexpr (!std::is_const_v<Value>) std::copy_n(tail.begin(), values.size() - done, &values[done]);
}

HWY_INLINE Floats splat(float value) { return hn::Set(Tag(), value); }

// The nearest of the 64 quarters from `lowest` up.
HWY_INLINE Floats bin_of(Floats x, float lowest) {
  const Floats inside = hn::Min(hn::Max(x, splat(lowest)), splat(lowest + 63.0F / 4));
  return hn::Mul(hn::Round(hn::Mul(inside, splat(4))), splat(0.25F));
}

// exp(x) for x <= 0, as 2^n * exp(r). Highway's own Exp fuses multiply-adds on some targets only.
HWY_INLINE Floats exp_of_negative(Floats x) {
  constexpr float kUnderflow = -87;
  // ln 2 in two parts, the first so short that its product with n is exact.
  constexpr float kLn2High = 355.0F / 512;
  constexpr auto kLn2Low = static_cast<float>(M_LN2 - kLn2High);
  const Floats bounded = hn::Max(x, splat(kUnderflow));
  const Floats n = hn::Round(hn::Mul(bounded, splat(M_LOG2E)));
  const Floats r = hn::Sub(hn::Sub(bounded, hn::Mul(n, splat(kLn2High))), hn::Mul(n, splat(kLn2Low)));
  Floats series = splat(1.0F / 5040);
  for (const float coefficient : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = hn::Add(hn::Mul(series, r), splat(coefficient));
  }
  const hn::RebindToSigned<Tag> integers;
  const auto exponent = hn::Add(hn::ConvertTo(integers, n), hn::Set(integers, 127));
  const Floats power = hn::BitCast(Tag(), hn::ShiftLeft<23>(exponent));
  return hn::IfThenZeroElse(hn::Lt(x, splat(kUnderflow)), hn::Mul(series, power));
}

}  // namespace

void exponentiate_kernel(std::span<float> values, Lookup lookup) {
  constexpr float kLowest = -std::numeric_limits<float>::infinity();
  Floats largest = splat(kLowest);
  for_each_vector(std::span<const float>(values), kLowest,
                  [&](const float* at) HWY_ATTR { largest = hn::Max(largest, hn::LoadU(Tag(), at)); });
  largest = hn::MaxOfLanes(Tag(), largest);
  for_each_vector(values, kLowest, [&](float* at) HWY_ATTR {
    const Floats x = hn::Sub(hn::LoadU(Tag(), at), largest);
    hn::StoreU(exp_of_negative(lookup == Lookup::table ? bin_of(x, -63.0F / 4) : x), Tag(), at);
  });
}

// x * sigmoid(linear * x + cubic * x^3), for coefficients that are not negative.
void self_gate_kernel(std::span<float> values, float linear, float cubic, Lookup lookup) {
  for_each_vector(values, 0, [&](float* at) HWY_ATTR {
    const Floats loaded = hn::LoadU(Tag(), at);
    const Floats x = lookup == Lookup::table ? bin_of(loaded, -8) : loaded;
    const Floats slope = hn::Add(splat(linear), hn::Mul(hn::Mul(splat(cubic), x), x));
    const Floats decay = exp_of_negative(hn::Neg(hn::Abs(hn::Mul(slope, x))));
    const Floats numerator = hn::IfThenElse(hn::Lt(x, splat(0)), hn::Mul(x, decay), x);
    hn::StoreU(hn::Div(numerator, hn::Add(splat(1), decay)), Tag(), at);
  });
}

bool all_finite_kernel(std::span<const float> values) {
  bool finite = true;
  for_each_vector(values, 0, [&](const float* at) HWY_ATTR {
    finite &= hn::AllTrue(Tag(), hn::IsFinite(hn::LoadU(Tag(), at)));
  });
  return finite;
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(exponentiate_kernel);
HWY_EXPORT(self_gate_kernel);
HWY_EXPORT(all_finite_kernel);

void exponentiate(std::span<float> values, Lookup lookup) {
  HWY_DYNAMIC_DISPATCH(exponentiate_kernel)(values, lookup);
}

void gelu(std::span<float> values, Lookup lookup) {
  // (1 + tanh(u)) / 2 is sigmoid(2u), and u is sqrt(2 / pi) * (x + 0.044715 x^3).
  constexpr double kLinear = M_SQRT2 * M_2_SQRTPI;
  HWY_DYNAMIC_DISPATCH(self_gate_kernel)(values, kLinear, kLinear * 0.044715, lookup);
}

void swish(std::span<float> values, float slope, Lookup lookup) {
  HWY_DYNAMIC_DISPATCH(self_gate_kernel)(values, slope, 0, lookup);
}

bool all_finite(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(all_finite_kernel)(values); }

}  // namespace wiremul
#endif
