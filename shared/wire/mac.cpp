#include "shared/wire/mac.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace wiremul {

std::optional<Mac> Mac::parse(std::string_view text) {
  const auto is_separator = [](char letter) { return letter == ':' || letter == '-' || letter == '.'; };
  const size_t groups = std::ranges::count_if(text, is_separator) + 1;
  if (groups != 1 && groups != 3 && groups != 6) return std::nullopt;
  const size_t group_digits = 12 / groups;
  Mac mac;
  for (size_t group = 0; group < groups; ++group) {
    const size_t digits = std::ranges::find_if(text, is_separator) - text.begin();
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + digits, value, 16);
    const bool fits = groups == 1 ? digits == group_digits : digits <= group_digits;
    if (error != std::errc{} || end != text.data() + digits || !fits) return std::nullopt;
    mac.value = mac.value << (4 * group_digits) | value;
    text.remove_prefix(std::min(digits + 1, text.size()));
  }
  return mac;
}

std::string Mac::text() const {
  const auto octet = [this](int index) { return (value >> (40 - 8 * index)) & 0xff; };
  return fmt::format("{:02x}:{:02x}:{:02x}:{:02x}:{:02x}:{:02x}", octet(0), octet(1), octet(2), octet(3),
                     octet(4), octet(5));
}

}  // namespace wiremul
