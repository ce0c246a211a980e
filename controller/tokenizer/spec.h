#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "controller/tokenizer/splitter.h"
#include "controller/tokenizer/vocabulary.h"

namespace wiremul {

struct Checkpoint;

// Text that is one token wherever it occurs, such as <|endoftext|>.
struct AddedToken {
  std::string text;
  int32_t id = 0;
  bool normalized = false;  // Looked for after normalisation, in what the other added tokens leave.
};

// What a model's files say about its tokenizer, whatever their format. Tokenizer checks that it is coherent.
struct TokenizerSpec {
  Vocabulary vocabulary;
  std::vector<std::string> merges;  // "left right", best first.
  bool ignore_merges = false;       // A word that is in the vocabulary is taken whole.
  bool nfc = false;
  std::vector<SplitRule> split_rules;  // Each cuts the pieces that the one before it made.
  std::vector<AddedToken> added_tokens;
  std::vector<int64_t> prefix;  // Tokens put before and after every text.
  std::vector<int64_t> suffix;
  std::vector<int64_t> end_tokens;
};

TokenizerSpec spec_from_json(std::string_view text);
TokenizerSpec spec_from_folder(const std::filesystem::path& folder);
TokenizerSpec spec_from_gguf(const Checkpoint& checkpoint);

}  // namespace wiremul
