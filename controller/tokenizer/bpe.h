#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "controller/tokenizer/vocabulary.h"

namespace wiremul {

// A vocabulary spells each byte as a visible character.
std::string spell(std::string_view bytes);
// The bytes that a token of the byte-level alphabet stands for. Any other token stands for itself.
std::string unspell(std::string_view token);

// Byte-pair encoding of single words.
class Bpe {
  struct Symbol {
    int32_t token;  // kNone once it has been merged into the symbol before it.
    int32_t previous;
    int32_t next;
  };
  struct Candidate {
    uint64_t order;  // Rank, then position.
    int32_t result;
  };

 public:
  // Memory that one thread reuses from word to word.
  class Scratch {
    friend Bpe;
    std::vector<Symbol> symbols;
    std::vector<Candidate> candidates;
  };

  Bpe(Vocabulary vocabulary, std::span<const std::string> merges, bool ignore_merges);

  const Vocabulary& vocabulary() const { return vocabulary_; }

  void append_tokens(std::string_view word, std::vector<int32_t>& tokens, Scratch& scratch) const;

 private:
  static constexpr int32_t kNone = -1;

  struct Merge {
    int32_t rank;
    int32_t result;
  };

  int32_t find_token(std::string_view spelling) const;
  const Merge* find_merge(const std::vector<Symbol>& symbols, int32_t left) const;
  void merge_symbols(Scratch& scratch) const;

  bool ignore_merges_;
  Vocabulary vocabulary_;
  std::unordered_map<uint64_t, Merge> merges_;
  std::array<int32_t, 256> byte_tokens_{};
};

}  // namespace wiremul
