#pragma once

#include <string>
#include <string_view>

namespace wiremul {

// An InputError that names `what` and the offset of the first bad byte, unless `text` is valid UTF-8.
void require_utf8(std::string_view text, std::string_view what);

// Turns tokens' bytes into valid UTF-8 as they come: print push(tokenizer.bytes(token)), then finish().
// Each longest invalid prefix of a character becomes one U+FFFD, as in Hugging Face's decoder.
class Utf8Stream {
 public:
  // Holds back a character that is still incomplete.
  std::string push(std::string_view bytes);
  std::string finish();

 private:
  std::string pending_;
};

}  // namespace wiremul
