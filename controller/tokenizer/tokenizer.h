#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace wiremul {

struct Checkpoint;
struct TokenizerSpec;

// Byte-level BPE that gives the ids of Hugging Face's `tokenizers`. Immutable, so threads may share one.
class Tokenizer {
 public:
  explicit Tokenizer(TokenizerSpec spec);

  // As tokenizer(text) in transformers: special tokens in the text are recognised, and BOS is added if the
  // model asks for it. Invalid UTF-8 is an InputError.
  std::vector<int32_t> encode(std::string_view text) const;

  // May be part of a character: print it through a Utf8Stream. Empty for an id that has no token, since a
  // model's head may have more rows than its vocabulary.
  std::string_view bytes(int32_t token) const;

  // The tokens that end generation, in ascending order.
  std::span<const int32_t> end_tokens() const;

  // One more than the largest id.
  size_t size() const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

// `model` is a Hugging Face folder, which needs no weights, or a GGUF file.
Tokenizer load_tokenizer(const std::filesystem::path& model);
Tokenizer load_tokenizer(const Checkpoint& checkpoint);

// From the text of a tokenizer.json, which names no end tokens.
Tokenizer parse_tokenizer(std::string_view json);

}  // namespace wiremul
