#include "controller/tokenizer/bpe.h"

#include <algorithm>

#include "shared/base/error.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

// A byte is itself where Latin-1 has a visible character for it, and else one from U+0100 on.
struct ByteAlphabet {
  std::array<uint16_t, 256> letters{};
  std::array<int16_t, 0x144> bytes{};  // Negative for characters outside the alphabet.

  constexpr ByteAlphabet() {
    bytes.fill(-1);
    uint16_t spare = 0x100;
    for (int16_t byte = 0; byte < 256; ++byte) {
      const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      letters[byte] = visible ? byte : spare++;
      bytes[letters[byte]] = byte;
    }
  }
};
constexpr ByteAlphabet kByteAlphabet;

uint64_t pack_pair(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace

std::string spell(std::string_view bytes) {
  std::string spelling;
  for (const uint8_t byte : bytes) {
    const uint16_t letter = kByteAlphabet.letters[byte];
    if (letter >= 0x80) spelling += static_cast<char>(0xC0 | letter >> 6);
    spelling += static_cast<char>(letter < 0x80 ? letter : 0x80 | (letter & 0x3F));
  }
  return spelling;
}

std::string unspell(std::string_view token) {
  std::string bytes;
  for (size_t i = 0; i < token.size(); ++i) {
    size_t letter = static_cast<uint8_t>(token[i]);
    if (letter >= 0x80) {
      if ((letter & 0xE0) != 0xC0 || ++i == token.size()) return std::string(token);
      letter = (letter & 0x1F) << 6 | (token[i] & 0x3F);
    }
    if (letter >= kByteAlphabet.bytes.size() || kByteAlphabet.bytes[letter] < 0) return std::string(token);
    bytes += static_cast<char>(kByteAlphabet.bytes[letter]);
  }
  return bytes;
}

Bpe::Bpe(Vocabulary vocabulary, std::span<const std::string> merges, bool ignore_merges)
    : ignore_merges_(ignore_merges), vocabulary_(std::move(vocabulary)) {
  for (int byte = 0; byte < 256; ++byte) {
    byte_tokens_[byte] = find_token(spell(std::string(1, static_cast<char>(byte))));
  }

  std::string joined;
  merges_.reserve(merges.size());
  for (int32_t rank = 0; rank < std::ssize(merges); ++rank) {
    const std::string_view merge = merges[rank];
    const size_t space = merge.find(' ');
    const std::string_view left = merge.substr(0, space);
    const std::string_view right = space == std::string_view::npos ? "" : merge.substr(space + 1);
    const std::array ids{find_token(left), find_token(right), find_token(joined.assign(left).append(right))};
    if (std::ranges::count(ids, kNone) != 0) {
      throw InputError("merge '{}' does not fit the vocabulary; take both from the same model", merge);
    }
    merges_[pack_pair(ids[0], ids[1])] = {rank, ids[2]};
  }
}

int32_t Bpe::find_token(std::string_view spelling) const {
  return vocabulary_.find(spelling).value_or(kNone);
}

const Bpe::Merge* Bpe::find_merge(const std::vector<Symbol>& symbols, int32_t left) const {
  if (left == kNone || symbols[left].token == kNone || symbols[left].next == kNone) return nullptr;
  const auto found = merges_.find(pack_pair(symbols[left].token, symbols[symbols[left].next].token));
  return found == merges_.end() ? nullptr : &found->second;
}

// A heap of candidates over a linked list, so that a very long word does not take quadratic time.
void Bpe::merge_symbols(Scratch& scratch) const {
  auto& symbols = scratch.symbols;
  auto& candidates = scratch.candidates;
  const auto later = [](const Candidate& a, const Candidate& b) { return a.order > b.order; };
  const auto consider = [&](int32_t left) {
    const Merge* merge = find_merge(symbols, left);
    if (merge == nullptr) return;
    candidates.push_back({pack_pair(merge->rank, left), merge->result});
    std::ranges::push_heap(candidates, later);
  };
  for (int32_t left = 0; left < std::ssize(symbols); ++left) consider(left);

  while (!candidates.empty()) {
    throw_if_interrupted();
    std::ranges::pop_heap(candidates, later);
    const Candidate best = candidates.back();
    candidates.pop_back();
    const auto left = static_cast<int32_t>(best.order);
    const Merge* current = find_merge(symbols, left);
    if (current == nullptr || current->result != best.result) continue;  // An earlier merge took a symbol.

    Symbol& right = symbols[symbols[left].next];
    symbols[left].token = best.result;
    symbols[left].next = right.next;
    right.token = kNone;
    if (right.next != kNone) symbols[right.next].previous = left;
    consider(symbols[left].previous);
    consider(left);
  }
}

void Bpe::append_tokens(std::string_view word, std::vector<int32_t>& tokens, Scratch& scratch) const {
  if (ignore_merges_) {
    if (const int32_t whole = find_token(spell(word)); whole != kNone) return tokens.push_back(whole);
  }

  auto& symbols = scratch.symbols;
  symbols.clear();
  for (const uint8_t byte : word) {
    // SmolLM2 has no token for some bytes, and Hugging Face leaves those out.
    if (byte_tokens_[byte] == kNone) continue;
    const auto position = static_cast<int32_t>(symbols.size());
    symbols.push_back({byte_tokens_[byte], position - 1, position + 1});
  }
  if (symbols.empty()) return;
  symbols.back().next = kNone;
  merge_symbols(scratch);
  for (int32_t i = 0; i != kNone; i = symbols[i].next) tokens.push_back(symbols[i].token);
}

}  // namespace wiremul
