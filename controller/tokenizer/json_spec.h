#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "controller/tokenizer/document.h"
#include "controller/tokenizer/spec.h"

namespace wiremul {

// The member `key`, or null if `object` has none.
const nlohmann::json& json_member(const nlohmann::json& object, std::string_view key);

// An InputError that names `option` if `object` turns it on.
void refuse_option(const nlohmann::json& object, std::string_view option);

// Interprets a tokenizer.json. A value of the wrong type throws
// nlohmann::json::exception, for the caller to name the file.
class JsonSpecReader {
 public:
  explicit JsonSpecReader(TokenizerDocument parsed);

  // `token` is an object with its `content` and options. It gets the id that `tokenizers` would give it.
  int32_t add_token(const nlohmann::json& token);
  // The same for a token whose id the file states, which has to agree.
  void add_token(const nlohmann::json& token, int64_t stated_id);
  std::optional<int32_t> added_id(const std::string& text) const;

  TokenizerSpec& spec() { return spec_; }

 private:
  TokenizerSpec spec_;

  std::map<std::string, size_t> added_index_;
  int64_t next_id_ = 0;
};

}  // namespace wiremul
