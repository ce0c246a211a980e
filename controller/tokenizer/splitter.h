#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace wiremul {

enum class SplitRule { gpt2, llama3, qwen2, o200k, single_digits };

// Only known patterns run: each has been compared with Hugging Face's regex engine and takes linear time.
std::optional<SplitRule> split_rule_for_pattern(std::string_view pattern);

// The pre-tokenizer: cuts text into the words that merges stay within.
class Splitter {
 public:
  using WordVisitor = std::function<void(std::string_view)>;

  explicit Splitter(std::span<const SplitRule> rules);
  ~Splitter();

  // `text` must be valid UTF-8.
  void split(std::string_view text, const WordVisitor& visit) const;

 private:
  class Pattern;
  std::vector<Pattern> patterns_;
};

}  // namespace wiremul
