#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wiremul {

// The largest published vocabularies have about 2^18 tokens.
inline constexpr int64_t kMaxVocabulary = 1 << 21;

// Tokens, spelled in the byte-level alphabet, and their ids.
class Vocabulary {
 public:
  // A token or an id that is already there, or an id over the limit, is an InputError.
  void add(std::string_view token, size_t id);
  std::optional<int32_t> find(std::string_view token) const;

  // Empty where an id has no token.
  std::span<const std::string> by_id() const { return tokens_; }
  size_t count() const { return count_; }

 private:
  static constexpr int32_t kFree = -1;

  size_t slot_of(std::string_view token) const;

  std::vector<std::string> tokens_;
  std::vector<int32_t> slots_{kFree};  // Open addressing, since a node for each token slows start-up.
  size_t count_ = 0;
};

}  // namespace wiremul
