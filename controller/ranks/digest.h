#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>

namespace wiremul {

// A hash for finding out that ranks differ by mistake.
class Digest {
 public:
  void add_bytes(std::span<const std::byte> bytes) {
    add_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  void add_text(std::string_view text) {
    value_ = value_ * 0x9e37'79b9'7f4a'7c15 + std::hash<std::string_view>{}(text);
  }
  template <class... Numbers>
  requires(std::is_scalar_v<Numbers>&&...) void add(Numbers... numbers) {
    (add_bytes(std::as_bytes(std::span(&numbers, 1))), ...);
  }

  bool operator==(const Digest&) const = default;

 private:
  uint64_t value_ = 0;
};

template <class... Numbers>
Digest digest_of_numbers(Numbers... numbers) {
  Digest digest;
  digest.add(numbers...);
  return digest;
}

}  // namespace wiremul
