#include "controller/allreduce/benchmark.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "shared/base/clock.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

// Rank r holds base + r * step, so that a sum can be checked without forming it. Steps are never zero: a
// rank that is counted in place of another shows.
struct KnownElement {
  KnownElement(uint32_t index, uint32_t run)
      : base(scramble(index + run * 0x3c6e'f372)), step(scramble(base) | 1) {}

  static uint32_t scramble(uint32_t bits) {
    bits = (bits ^ bits >> 15) * 0x9e37'79b1;
    return bits ^ bits >> 13;
  }

  // `ranks` times the base and `steps` times the step. Floats are small enough for that to be exact.
  template <class Value>
  Value times(uint32_t ranks, uint32_t steps) const {
    if constexpr (std::is_integral_v<Value>) return ranks * base + steps * step;
    const int32_t small_base = static_cast<int32_t>(base) >> 13;
    const int32_t small_step = static_cast<int32_t>(step) >> 18 | 1;
    return static_cast<float>(small_base * static_cast<int32_t>(ranks) +
                              small_step * static_cast<int32_t>(steps)) *
           0x1p-19F;
  }

  uint32_t base;
  uint32_t step;
};

// No float that a rank holds exceeds 1.
bool is_right(float value, float expected, float ranks) {
  return std::abs(value - expected) <= ranks * ranks * 0x1p-30F + ranks * 0x1p-22F;
}
bool is_right(int32_t value, int32_t expected, float) { return value == expected; }

template <class Value>
void check_sums(const Ranks& ranks, std::string_view name, std::span<const Value> sums, uint32_t run) {
  const uint32_t count = ranks.size();
  const uint32_t steps = count * (count - 1) / 2;
  uint32_t wrong = 0;
  for (size_t index = 0; index < sums.size(); ++index) {
    wrong += !is_right(sums[index], KnownElement(index, run).times<Value>(count, steps), count);
  }
  if (wrong != 0)
    throw RunError("{} gave rank {} wrong sums: {} of {}", name, ranks.rank(), wrong, sums.size());
}

}  // namespace

template <class Value>
double time_allreduce(Ranks& ranks, std::string_view name, size_t elements, uint32_t repeats,
                      const std::function<void(std::span<Value>)>& sum) {
  std::vector<Value> values(elements);
  std::vector<double> times;
  const uint32_t rank = ranks.rank();
  for (uint32_t run = 0; run <= repeats; ++run) {
    throw_if_interrupted();
    for (size_t index = 0; index < elements; ++index)
      values[index] = KnownElement(index, run).times<Value>(1, rank);
    // Ranks that waited long are slow to wake, so they meet twice.
    ranks.barrier();
    ranks.barrier();
    const auto start = Clock::now();
    sum(values);
    const double slowest = std::ranges::max(ranks.gather(seconds_since(start)));
    if (run != 0) times.push_back(slowest);
    check_sums<Value>(ranks, name, values, run);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

template double time_allreduce(Ranks&, std::string_view, size_t, uint32_t,
                               const std::function<void(std::span<float>)>&);
template double time_allreduce(Ranks&, std::string_view, size_t, uint32_t,
                               const std::function<void(std::span<int32_t>)>&);

}  // namespace wiremul
