#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wiremul {

struct Mac {
  uint64_t value = 0;  // 48 bits, the first octet most significant.

  // Reads 02:77:6d:00:00:01, 02-77-6D-00-00-01, 0277.6d00.0001 and 02776d000001.
  static std::optional<Mac> parse(std::string_view text);
  std::string text() const;
  auto operator<=>(const Mac&) const = default;
};

struct MacPrefix {
  Mac address;
  int bits = 48;

  constexpr uint64_t mask() const { return (~uint64_t{0} << (48 - bits)) & 0xffff'ffff'ffff; }
  constexpr bool contains(Mac mac) const { return ((mac.value ^ address.value) & mask()) == 0; }
  auto operator<=>(const MacPrefix&) const = default;
};

}  // namespace wiremul
