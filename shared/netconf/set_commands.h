// Junos configuration in its `set` form: one command a line, made of words.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wiremul {

// Such as {"set", "vlans", "blue", "vlan-id", "200"}. Words hold no quoting.
using Words = std::vector<std::string>;

// The commands in `text`, verbs included. Blank lines and # comments are skipped, and a command that ends
// in a list, `members [ a b ]`, becomes one command for each item. An unclosed quote or list is a RunError.
std::vector<Words> split_commands(std::string_view text);

// `word` as Junos reads it back as one word: in quotes, unless it is plain.
std::string quote_word(std::string_view word);

// One line, without its end.
std::string join_words(std::span<const std::string> words);

}  // namespace wiremul
