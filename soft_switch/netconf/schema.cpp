#include "soft_switch/netconf/schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <optional>
#include <sstream>
#include <string_view>

#include "shared/netconf/read_config.h"
#include "soft_switch/netconf/rpc_error.h"

namespace wiremul {
namespace {

// One rule a line, below the last line with less indentation. <type> is a value, a|b a choice, =word
// exclusive, word! a statement of its own, and ... lets anything follow.
constexpr std::string_view kGrammar = R"(
...
system ...
  host-name =<text>
vlans <name>!
  vlan-id =<vlan-id>
  vlan-id-list <text>
  description|l3-interface =<text>
  domain-type|interface|isolated-vlan|community-vlans|mcae-mac-synchronize|multicast-snooping-options ...
  no-arp-suppression|private-vlan|service-id|switch-options|vlan-tags|vxlan ...
  forwarding-options ...
    filter input|output =<name>
interfaces
  interface-range|interface-set|traceoptions ...
  <interface>
    mtu =<number>
    description =<text>
    native-vlan-id =<number>
    disable
    aggregated-ether-options|damping|enable|encapsulation|esi|ether-options|flexible-vlan-tagging ...
    gigether-options|gratuitous-arp-reply|hold-time|link-mode|mac|no-gratuitous-arp-request|no-traps ...
    optics-options|speed|traps|vlan-tagging ...
    unit <number>! ...
      family ...
        ethernet-switching!
          interface-mode =<mode>
          vlan members <text>
          filter input|output =<name>
          storm-control =<name>
          recovery-timeout =<number>
          inner-vlan|inter-switch-link|policer|vlan-rewrite ...
firewall ...
  family ...
    ethernet-switching filter <name>!
      interface-specific
      term <name>!
        from
          destination-mac-address|source-mac-address <mac>! except
          vlan <text>
          arp-type|destination-port|destination-prefix-list|dscp|ether-type|icmp-code|icmp-type|interface ...
          ip-destination-address|ip-precedence|ip-protocol|ip-source-address|ip-version|is-fragment ...
          learn-vlan-id|source-port|source-prefix-list|tcp-established|tcp-flags|tcp-initial ...
          user-vlan-id|user-vlan-1p-priority ...
        then
          =accept|=discard
          count|port-mirror-instance =<name>
          forwarding-class|interface|log|loss-priority|policer|port-mirror|syslog|three-color-policer|vlan ...
forwarding-options ...
  storm-control-profiles <name>!
    action-shutdown
    all!
      bandwidth-percentage|bandwidth-level =<number>
      no-broadcast|no-multicast|no-registered-multicast|no-unregistered-multicast|no-unknown-unicast
  port-mirroring ...
    instance <name>! ...
      family ...
        ethernet-switching output
          interface =<interface>
          vlan ...
)";

constexpr size_t kMaxJunosName = 64;

GrammarRule& rule_below(GrammarRule& parent, std::string_view token) {
  const bool exclusive = token.starts_with('=');
  const bool stands_alone = token.ends_with('!');
  token = token.substr(exclusive, token.size() - exclusive - stands_alone);
  const auto known = std::ranges::find(parent.children, token, &GrammarRule::token);
  if (known != parent.children.end()) return *known;
  parent.children.push_back({std::string(token), token.starts_with('<'), exclusive, stands_alone});
  return parent.children.back();
}

void add_rules(GrammarRule& parent, std::span<const std::string> tokens) {
  if (tokens.empty()) return;
  if (tokens.front() == "...") {
    parent.open = true;
    return;
  }
  std::istringstream choices(tokens.front());
  for (std::string token; std::getline(choices, token, '|');) {
    add_rules(rule_below(parent, token), tokens.subspan(1));
  }
}

GrammarRule read_grammar() {
  GrammarRule root;
  std::vector<Words> lines_above;  // By depth, each with the tokens of those above it.
  std::istringstream lines{std::string(kGrammar.substr(1))};
  for (std::string line; std::getline(lines, line);) {
    lines_above.resize(line.find_first_not_of(' ') / 2);
    Words tokens = lines_above.empty() ? Words{} : lines_above.back();
    std::erase(tokens, "...");
    std::istringstream words(line);
    for (std::string token; words >> token;) tokens.push_back(token);
    add_rules(root, tokens);
    lines_above.push_back(std::move(tokens));
  }
  return root;
}

// Such as et-0/0/96, xe-0/0/48:1, ae0, irb or et-0/0/100.0.
bool is_interface_name(std::string_view word) {
  const size_t letters = std::min(word.find_first_not_of("abcdefghijklmnopqrstuvwxyz"), word.size());
  return letters > 0 && word.find_first_not_of("0123456789-/:.", letters) == std::string_view::npos;
}

std::optional<std::string> listed_value(std::string_view type, const std::string& word) {
  if (type == "<mac>") {
    const auto prefix = read_mac_prefix(word);
    if (!prefix) return std::nullopt;
    return fmt::format("{}/{}", prefix->address.text(), prefix->bits);
  }
  if (type == "<vlan-id>" && word == "none") return word;
  if (type == "<number>" || type == "<vlan-id>") {
    const auto number = read_number(word, 0, INT_MAX);
    if (!number) return std::nullopt;
    return std::to_string(*number);
  }
  if (type == "<name>" && (word.empty() || word.size() > kMaxJunosName)) return std::nullopt;
  if (type == "<mode>" && word != "access" && word != "trunk") return std::nullopt;
  if (type == "<interface>" && !is_interface_name(word)) return std::nullopt;
  return word;
}

StatementWord parse_word(const GrammarRule* above, const std::string& word) {
  // XML 1.0 cannot carry these, so one of them would spoil every later listing.
  const auto is_control = [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; };
  if (std::ranges::any_of(word, is_control)) throw syntax_error({}, "syntax error: control character");
  if (above == nullptr) return {word};

  for (const GrammarRule& rule : above->children) {
    if (!rule.is_value && rule.token == word) return {word, &rule};
  }
  if (word == "apply-groups" || word == "apply-groups-except" || word == "apply-macro") return {word};
  const auto value_rule = std::ranges::find_if(above->children, &GrammarRule::is_value);
  if (value_rule != above->children.end()) {
    if (auto value = listed_value(value_rule->token, word)) return {std::move(*value), &*value_rule};
    throw syntax_error(word, "syntax error, expecting " + value_rule->token);
  }
  if (!above->open) throw syntax_error(word);
  return {word};
}

}  // namespace

std::vector<ParsedStatement> parse_statements(std::span<const std::string> words) {
  static const GrammarRule root = read_grammar();
  if (words.size() > kMaxStatementWords) {
    throw syntax_error(words.front(), fmt::format("statement has more than {} words", kMaxStatementWords));
  }
  std::vector<ParsedStatement> statements(1);
  statements.back().reserve(words.size());
  for (const std::string& word : words) {
    const GrammarRule* last = statements.back().empty() ? nullptr : statements.back().back().rule;
    if (last != nullptr && last->is_leaf()) {
      ParsedStatement beside = statements.back();
      beside.resize(beside.size() - (last->is_value ? 2 : 1));
      statements.push_back(std::move(beside));
    }
    ParsedStatement& statement = statements.back();
    statement.push_back(parse_word(statement.empty() ? &root : statement.back().rule, word));
  }
  return statements;
}

bool is_whole(const ParsedStatement& statement) {
  if (statement.empty()) return false;
  const GrammarRule* rule = statement.back().rule;
  return rule == nullptr || rule->stands_alone || rule->children.empty();
}

}  // namespace wiremul
