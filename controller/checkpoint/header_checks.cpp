#include "controller/checkpoint/header_checks.h"

#include <fmt/format.h>

#include <algorithm>

namespace wiremul {

std::string in_quotes(std::string_view text) { return fmt::format("{:?}", text.substr(0, 120)); }

std::optional<uint64_t> checked_product(std::span<const uint64_t> shape, uint64_t unit) {
  auto product = static_cast<int64_t>(unit);
  for (const uint64_t length : shape) {
    if (length != 0 && __builtin_mul_overflow(product, length, &product)) return std::nullopt;
  }
  return std::ranges::count(shape, 0) == 0 ? product : 0;
}

}  // namespace wiremul
