// The part of Junos's configuration grammar that the soft switch checks.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace wiremul {

inline constexpr size_t kMaxStatementWords = 64;

// What may stand at one place of a statement: a keyword, or a value of some type.
struct GrammarRule {
  std::string token;  // Such as "mtu" or "<number>".
  bool is_value = false;
  bool exclusive = false;     // Setting it removes the exclusive words beside it.
  bool stands_alone = false;  // It is a statement even with nothing below it.
  bool open = false;          // Any other word may follow, unchecked.
  std::vector<GrammarRule> children;

  bool is_leaf() const { return children.empty() && !open; }
};

struct StatementWord {
  std::string word;
  const GrammarRule* rule = nullptr;  // Null outside the grammar.
};

using ParsedStatement = std::vector<StatementWord>;

// The statements in a command's words after its verb: `then count c accept` holds two. Values come back in
// the spelling that Junos lists. Throws RpcRefusal for a syntax error.
std::vector<ParsedStatement> parse_statements(std::span<const std::string> words);

// Whether it can be set. Any start of a statement can be deleted.
bool is_whole(const ParsedStatement& statement);

}  // namespace wiremul
