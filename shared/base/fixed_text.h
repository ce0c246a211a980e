#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace wiremul {

// Text that can live in shared memory. Longer text is cut.
template <size_t capacity>
class FixedText {
 public:
  void assign(std::string_view text) {
    length_ = std::min(text.size(), capacity);
    std::copy_n(text.begin(), length_, letters_.begin());
  }
  std::string text() const { return {letters_.data(), length_}; }

 private:
  size_t length_ = 0;
  std::array<char, capacity> letters_{};
};

}  // namespace wiremul
