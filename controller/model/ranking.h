#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace wiremul {

// The indices of the `count` largest values. Ties go to the lower index, so every library sorts alike.
inline std::vector<uint32_t> largest_first(std::span<const float> values, size_t count) {
  std::vector<uint32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  const auto before = [&](uint32_t a, uint32_t b) {
    return values[a] != values[b] ? values[a] > values[b] : a < b;
  };
  const auto end = order.begin() + static_cast<ptrdiff_t>(std::min(count, order.size()));
  std::nth_element(order.begin(), end, order.end(), before);
  order.erase(end, order.end());
  std::sort(order.begin(), order.end(), before);
  return order;
}

}  // namespace wiremul
