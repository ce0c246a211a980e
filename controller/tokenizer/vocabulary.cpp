#include "controller/tokenizer/vocabulary.h"

#include "shared/base/error.h"

namespace wiremul {

// The slot that holds `token`, or the free one where it belongs.
size_t Vocabulary::slot_of(std::string_view token) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = std::hash<std::string_view>()(token) & mask;
  while (slots_[slot] != kFree && tokens_[slots_[slot]] != token) slot = (slot + 1) & mask;
  return slot;
}

void Vocabulary::add(std::string_view token, size_t id) {
  if (id >= kMaxVocabulary) throw InputError("the vocabulary is over the limit of {} tokens", kMaxVocabulary);
  if (id >= tokens_.size()) tokens_.resize(id + 1);
  if (!tokens_[id].empty()) throw InputError("two tokens have the id {}; download the model again", id);
  if (++count_ * 2 > slots_.size()) {
    for (const int32_t moved : std::exchange(slots_, std::vector(slots_.size() * 4, kFree))) {
      if (moved != kFree) slots_[slot_of(tokens_[moved])] = moved;
    }
  }
  int32_t& slot = slots_[slot_of(token)];
  if (slot != kFree) throw InputError("the vocabulary has '{}' twice; download the model again", token);
  if (token.empty()) return;  // No text gives it.
  slot = static_cast<int32_t>(id);
  tokens_[id] = token;
}

std::optional<int32_t> Vocabulary::find(std::string_view token) const {
  const int32_t id = slots_[slot_of(token)];
  return id == kFree ? std::nullopt : std::optional(id);
}

}  // namespace wiremul
