#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "controller/tokenizer/vocabulary.h"

namespace wiremul {

// A tokenizer.json with its two long lists kept out of the JSON tree, where they would double the time to
// load.
struct TokenizerDocument {
  nlohmann::json settings;  // Its model.vocab and model.merges are empty.
  Vocabulary vocabulary;
  std::vector<std::string> merges;
};

TokenizerDocument parse_tokenizer_document(std::string_view text, std::string_view name);

// An InputError unless `id` is a whole number within the limit.
int32_t checked_token_id(const nlohmann::json& id);

}  // namespace wiremul
