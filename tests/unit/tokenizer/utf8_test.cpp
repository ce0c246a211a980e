#include "controller/tokenizer/utf8.h"

#include <gmock/gmock.h>

#include <random>

#include "shared/base/error.h"

namespace wiremul {
namespace {

std::string streamed(std::string_view bytes, size_t step) {
  Utf8Stream stream;
  std::string text;
  for (size_t i = 0; i < bytes.size(); i += step) {
    const std::string piece = stream.push(bytes.substr(i, step));
    require_utf8(piece, "a piece");
    text += piece;
  }
  return text + stream.finish();
}

TEST(Utf8Stream, HoldsBackAnIncompleteCharacter) {
  Utf8Stream stream;
  EXPECT_EQ(stream.push("a\xF0\x9F"), "a");
  EXPECT_EQ(stream.push("\x98"), "");
  EXPECT_EQ(stream.push("\x80!"), "\U0001F600!");
  EXPECT_EQ(stream.finish(), "");
}

TEST(Utf8Stream, ReplacesEachLongestInvalidPrefixOnce) {
  EXPECT_EQ(streamed("x\xF1\x80\x80\xE1\x80\xC2y\x80z", 1), "x\uFFFD\uFFFD\uFFFDy\uFFFDz");
  EXPECT_EQ(streamed("\xED\xA0\x80", 1), "\uFFFD\uFFFD\uFFFD");            // A surrogate.
  EXPECT_EQ(streamed("\xC0\xAF\xE0\x80", 1), "\uFFFD\uFFFD\uFFFD\uFFFD");  // Overlong forms.
  EXPECT_EQ(streamed("\xF4\x90", 1), "\uFFFD\uFFFD");                      // Past U+10FFFF.
  EXPECT_EQ(streamed("\xF0\x9F\x98", 1), "\uFFFD");
}

TEST(Utf8Stream, GivesTheSameTextWhereverTokensEnd) {
  std::mt19937 random(1);
  std::string bytes(20000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % 3 == 0 ? random() : 0x80 + random() % 64);
  for (const size_t step : {1, 2, 3, 7}) EXPECT_EQ(streamed(bytes, step), streamed(bytes, bytes.size()));
}

}  // namespace
}  // namespace wiremul
