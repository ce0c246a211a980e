#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "controller/ranks/ranks.h"

namespace wiremul {

// Runs `sum` on known values once to warm up and then `repeats` times, and checks every element of every
// result on every rank. A run takes as long as its slowest rank; this returns the median, in seconds.
template <class Value>
double time_allreduce(Ranks& ranks, std::string_view name, size_t elements, uint32_t repeats,
                      const std::function<void(std::span<Value>)>& sum);

}  // namespace wiremul
