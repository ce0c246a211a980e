#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "controller/tokenizer/spec.h"

namespace wiremul {

// Finds added tokens in text: the leftmost first, and the longest of those that start there.
class AddedTokens {
 public:
  // The added tokens that are looked for in normalised text, or else those looked for in the raw text.
  AddedTokens(const TokenizerSpec& spec, bool normalized);

  // Appends the added tokens in `text` to `tokens`, and calls `encode` for the text between them.
  void split(std::string_view text, std::vector<int32_t>& tokens,
             const std::function<void(std::string_view)>& encode) const;

 private:
  const AddedToken* longest_prefix(std::string_view text) const;

  std::vector<AddedToken> sorted_;
};

}  // namespace wiremul
