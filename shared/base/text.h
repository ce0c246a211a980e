#pragma once

#include <string_view>

namespace wiremul {

// Windows editors start UTF-8 files with one.
constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

}  // namespace wiremul
