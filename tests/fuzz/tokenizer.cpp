#include "controller/tokenizer/tokenizer.h"

#include <algorithm>
#include <string>

#include "controller/checkpoint/header_checks.h"
#include "tests/fuzz/fuzz_target.h"

// The input is a tokenizer.json, a zero byte, and the text to encode.
void wiremul::fuzz(std::span<const std::byte> input) {
  const std::string_view both = as_characters(input);
  const std::string_view json = both.substr(0, both.find('\0'));
  const Tokenizer tokenizer = parse_tokenizer(json);
  std::string decoded;
  for (const int32_t token : tokenizer.encode(both.substr(std::min(json.size() + 1, both.size())))) {
    must_hold(token >= 0 && static_cast<size_t>(token) < tokenizer.size());
    decoded += tokenizer.bytes(token);
  }
}
