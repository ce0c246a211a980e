#include "controller/tokenizer/utf8.h"

#include <cstdint>

#include "shared/base/error.h"

namespace wiremul {
namespace {

constexpr std::string_view kReplacementCharacter = "\uFFFD";

struct Utf8Prefix {
  enum class Kind { character, incomplete, invalid };
  Kind kind;
  size_t length;
};

// The longest start of `bytes` that table 3-7 of the Unicode standard allows, and at least one byte.
// utf8proc says only whether a character is valid, not how much of it was.
Utf8Prefix utf8_prefix(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes[0]);
  if (lead < 0x80) return {Utf8Prefix::Kind::character, 1};
  if (lead < 0xC2 || lead > 0xF4) return {Utf8Prefix::Kind::invalid, 1};
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (size_t i = 1; i < length; ++i) {
    if (i == bytes.size()) return {Utf8Prefix::Kind::incomplete, i};
    const auto next = static_cast<uint8_t>(bytes[i]);
    if (next < lowest || next > highest) return {Utf8Prefix::Kind::invalid, i};
    lowest = 0x80;
    highest = 0xBF;
  }
  return {Utf8Prefix::Kind::character, length};
}

}  // namespace

void require_utf8(std::string_view text, std::string_view what) {
  for (size_t offset = 0; offset < text.size();) {
    const auto [kind, length] = utf8_prefix(text.substr(offset));
    if (kind != Utf8Prefix::Kind::character) {
      throw InputError("{} is not valid UTF-8 at byte offset {}; convert it to UTF-8", what, offset);
    }
    offset += length;
  }
}

std::string Utf8Stream::push(std::string_view bytes) {
  pending_ += bytes;
  std::string text;
  std::string_view rest = pending_;
  while (!rest.empty()) {
    const auto [kind, length] = utf8_prefix(rest);
    if (kind == Utf8Prefix::Kind::incomplete) break;
    text += kind == Utf8Prefix::Kind::character ? rest.substr(0, length) : kReplacementCharacter;
    rest.remove_prefix(length);
  }
  pending_.erase(0, pending_.size() - rest.size());
  return text;
}

std::string Utf8Stream::finish() {
  return std::string(std::exchange(pending_, {}).empty() ? "" : kReplacementCharacter);
}

}  // namespace wiremul
