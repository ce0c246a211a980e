#include "shared/netconf/set_commands.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "shared/base/error.h"
#include "shared/base/text.h"

namespace wiremul {
namespace {

constexpr std::string_view kBlanks = " \t\r";
// A list repeats the words before it, so these bound how far a short text can expand.
constexpr size_t kMaxListPrefixBytes = 1024;
constexpr size_t kMaxRepeatedWords = 2'000'000;

// Both take their word from the front of `text`.
std::string take_quoted(std::string_view& text) {
  std::string word;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"') {
      text.remove_prefix(i + 1);
      return word;
    }
    const char after = i + 1 < text.size() ? text[i + 1] : '\0';
    if (text[i] == '\\' && (after == '"' || after == '\\' || after == 'n')) {
      word += after == 'n' ? '\n' : after;
      ++i;
    } else {
      word += text[i];
    }
  }
  throw RunError("a quote in a set command is never closed");
}

std::string take_plain(std::string_view& text) {
  std::string word(text.substr(0, text.find_first_of(" \t\r\n")));
  text.remove_prefix(word.size());
  return word;
}

void take_line(std::string_view& text, std::vector<Words>& commands, size_t& repeated_words) {
  Words words;
  std::optional<Words> list;
  bool list_closed = false;
  while (!text.empty() && text.front() != '\n') {
    if (kBlanks.find(text.front()) != std::string_view::npos) {
      text.remove_prefix(1);
    } else if (text.front() == '#') {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    } else {
      if (list_closed) throw RunError("a set command goes on after its list");
      const bool quoted = text.front() == '"';
      std::string word = quoted ? take_quoted(text) : take_plain(text);
      if (!quoted && !list && word == "[") {
        list.emplace();
      } else if (!quoted && list && word == "]") {
        list_closed = true;
      } else {
        (list ? *list : words).push_back(std::move(word));
      }
    }
  }
  if (!text.empty()) text.remove_prefix(1);

  if (!list) {
    if (!words.empty()) commands.push_back(std::move(words));
    return;
  }
  if (!list_closed) throw RunError("a list in a set command is never closed");
  if (join_words(words).size() > kMaxListPrefixBytes) {
    throw RunError("a set command has more than {} bytes before its list", kMaxListPrefixBytes);
  }
  repeated_words += words.size() * list->size();
  if (repeated_words > kMaxRepeatedWords) {
    throw RunError("the lists in these set commands expand to more than {} words", kMaxRepeatedWords);
  }
  for (std::string& item : *list) commands.emplace_back(words).push_back(std::move(item));
}

bool is_plain(unsigned char c) {
  return std::isalnum(c) != 0 || std::string_view("-_./:").find(c) != std::string_view::npos;
}

}  // namespace

std::vector<Words> split_commands(std::string_view text) {
  std::vector<Words> commands;
  size_t repeated_words = 0;
  text = without_byte_order_mark(text);
  while (!text.empty()) take_line(text, commands, repeated_words);
  return commands;
}

std::string quote_word(std::string_view word) {
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "\"";
  for (const char c : word) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '\n' ? 'n' : c;
  }
  return quoted + '"';
}

std::string join_words(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    if (!line.empty()) line += ' ';
    line += quote_word(word);
  }
  return line;
}

}  // namespace wiremul
