#pragma once

#include <string>
#include <string_view>

// Bridges the Unicode versions of our libraries and those inside Hugging Face's `tokenizers` 0.22.
// Both functions take valid UTF-8.
namespace wiremul {

// Replaces each character that PCRE2 may classify differently by one of the right class and the same length.
std::string with_stand_ins(std::string_view text);

// Normalization Form C as of Unicode 9.
std::string to_nfc(std::string_view text);

}  // namespace wiremul
