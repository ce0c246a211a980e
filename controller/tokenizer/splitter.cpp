#include "controller/tokenizer/splitter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <limits>
#include <string>

#include "controller/tokenizer/unicode.h"
#include "shared/base/error.h"
#include "shared/base/handle.h"

namespace wiremul {
namespace {

// In the order of SplitRule, spelled as in tokenizer.json. Each matches at every position of any text.
constexpr std::array<std::string_view, 5> kSplitPatterns{
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)",

    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",

    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N})"
    R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",

    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+)"
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)?)"
    R"(|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)"
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)?)"
    R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)",

    // The Digits pre-tokenizer asks Rust, not the regex engine, and so knows the numerals of Unicode 17.
    R"([^\p{N}\x{11DE0}-\x{11DE9}\x{16FF4}-\x{16FF6}]+|.)",
};

PCRE2_SPTR code_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

}  // namespace

std::optional<SplitRule> split_rule_for_pattern(std::string_view pattern) {
  for (size_t rule = 0; rule < kSplitPatterns.size(); ++rule) {
    if (kSplitPatterns[rule] == pattern) return static_cast<SplitRule>(rule);
  }
  return std::nullopt;
}

class Splitter::Pattern {
 public:
  explicit Pattern(std::string_view source) : context_(pcre2_match_context_create(nullptr)) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(code_units(source), source.size(), PCRE2_UTF | PCRE2_UCP | PCRE2_ANCHORED,
                              &error, &offset, nullptr));
    if (!code_ || !context_) throw RunError("PCRE2 cannot compile the pre-tokenizer (error {})", error);
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);  // Where there is no JIT, PCRE2 interprets.
    // The default would refuse a word of ten million characters.
    pcre2_set_match_limit(context_.get(), std::numeric_limits<uint32_t>::max());
  }

  // Visits the pieces that `rules`, in turn, cut `text` into.
  static void cut(std::span<const Pattern> rules, std::string_view text, pcre2_match_data* match,
                  const WordVisitor& visit) {
    if (rules.empty()) return visit(text);
    while (!text.empty()) {
      const int result = pcre2_match(rules[0].code_.get(), code_units(text), text.size(), 0,
                                     PCRE2_NO_UTF_CHECK, match, rules[0].context_.get());
      if (result < 0) throw RunError("the pre-tokenizer failed with PCRE2 error {}", result);
      const size_t length = pcre2_get_ovector_pointer(match)[1];
      cut(rules.subspan(1), text.substr(0, length), match, visit);
      text.remove_prefix(length);
    }
  }

 private:
  Handle<pcre2_code, pcre2_code_free> code_;
  Handle<pcre2_match_context, pcre2_match_context_free> context_;
};

Splitter::Splitter(std::span<const SplitRule> rules) {
  for (const SplitRule rule : rules) patterns_.emplace_back(kSplitPatterns.at(static_cast<size_t>(rule)));
}

Splitter::~Splitter() = default;

void Splitter::split(std::string_view text, const WordVisitor& visit) const {
  const Handle<pcre2_match_data, pcre2_match_data_free> match(pcre2_match_data_create(1, nullptr));
  const std::string subject = with_stand_ins(text);
  Pattern::cut(patterns_, subject, match.get(),
               [&](std::string_view word) { visit(text.substr(word.data() - subject.data(), word.size())); });
}

}  // namespace wiremul
