#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "shared/base/error.h"

// What the readers of all formats share.
namespace wiremul {

inline constexpr size_t kAxisLimit = 64;  // numpy's own.

template <class... Args>
InputError damaged_file(std::string_view name, fmt::format_string<Args...> format, Args&&... args) {
  return InputError("{} is damaged: {}; fetch or write it again", name,
                    fmt::format(format, std::forward<Args>(args)...));
}

// Text from a file, cut short and escaped for a message.
std::string in_quotes(std::string_view text);

// `unit` times all of the shape. Empty if that overflows int64, or would without the shape's zeros.
std::optional<uint64_t> checked_product(std::span<const uint64_t> shape, uint64_t unit);

inline std::string_view as_characters(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace wiremul
