#include "soft_switch/netconf/config_tree.h"

#include <algorithm>
#include <utility>

namespace wiremul {
namespace {

constexpr size_t kMaxLoadErrors = 100;
constexpr size_t kMaxLoadWarnings = 10'000;

}  // namespace

std::vector<RpcComplaint> ConfigTree::load(std::span<const Words> commands) {
  std::vector<RpcComplaint> complaints;
  size_t errors = 0;
  for (const Words& command : commands) {
    try {
      const std::string& verb = command.front();
      if (verb != "set" && verb != "delete" && verb != "deactivate" && verb != "activate") {
        throw syntax_error(verb, "unknown command");
      }
      const std::vector<ParsedStatement> statements = parse_statements(std::span(command).subspan(1));
      if (verb == "set" ? !is_whole(statements.back()) : command.size() == 1 && verb != "delete") {
        throw syntax_error(command.back(), "syntax error, statement is incomplete");
      }
      for (const ParsedStatement& statement : statements) {
        if (run(verb, statement) || complaints.size() >= kMaxLoadWarnings) continue;
        complaints.push_back({.message = "statement not found", .tag = "", .warning = true});
      }
    } catch (const RpcRefusal& refusal) {
      complaints.push_back(refusal.complaints().front());
      if (++errors == kMaxLoadErrors) break;
    }
  }
  return complaints;
}

bool ConfigTree::run(const std::string& verb, const ParsedStatement& statement) {
  if (verb == "set") {
    set(statement);
  } else if (verb == "delete") {
    if (!statement.empty()) return erase(statement);
    branches_.clear();
  } else {
    ConfigTree* node = find(statement);
    if (node == nullptr) return false;
    node->inactive_ = verb == "deactivate";
  }
  return true;
}

void ConfigTree::set(Path path) {
  if (path.empty()) return;
  const auto& [word, rule] = path.front();
  if (rule != nullptr && rule->exclusive) {
    std::erase_if(branches_, [&path](const Branch& branch) {
      const GrammarRule* other = branch.second.rule_;
      return other != nullptr && other->exclusive && branch.first != path.front().word;
    });
  }
  const auto [branch, added] = branches_.try_emplace(word);
  if (added) {
    branch->second.rule_ = rule;
    branch->second.rank_ = next_rank_++;
  }
  branch->second.set(path.subspan(1));
}

bool ConfigTree::erase(Path path) {
  const auto branch = branches_.find(path.front().word);
  if (branch == branches_.end()) return false;
  ConfigTree& below = branch->second;
  if (path.size() > 1) {
    if (!below.erase(path.subspan(1))) return false;
    if (!below.is_leaf() || (below.rule_ != nullptr && below.rule_->stands_alone)) return true;
  }
  branches_.erase(branch);
  return true;
}

ConfigTree* ConfigTree::find(Path path) {
  if (path.empty()) return this;
  const auto branch = branches_.find(path.front().word);
  return branch == branches_.end() ? nullptr : branch->second.find(path.subspan(1));
}

std::vector<const ConfigTree::Branch*> ConfigTree::branches() const {
  std::vector<const Branch*> ordered;
  ordered.reserve(branches_.size());
  for (const Branch& branch : branches_) ordered.push_back(&branch);
  std::ranges::sort(ordered, {}, [](const Branch* branch) { return branch->second.rank_; });
  return ordered;
}

std::vector<Words> ConfigTree::commands() const {
  Words command{"set"};
  std::vector<Words> commands;
  list(command, commands);
  return commands;
}

void ConfigTree::list(Words& command, std::vector<Words>& commands) const {
  for (const Branch* branch : branches()) {
    command.push_back(branch->first);
    if (branch->second.is_leaf()) commands.push_back(command);
    branch->second.list(command, commands);
    if (branch->second.inactive_) commands.emplace_back(command).front() = "deactivate";
    command.pop_back();
  }
}

size_t ConfigTree::listed_bytes(size_t prefix_bytes) const {
  size_t bytes = (is_leaf() ? prefix_bytes : 0) + (inactive_ ? prefix_bytes : 0);
  for (const auto& [word, below] : branches_) bytes += below.listed_bytes(prefix_bytes + word.size() + 1);
  return bytes;
}

ConfigTree ConfigTree::select(std::span<const Words> paths) const {
  ConfigTree selection;
  for (const Words& path : paths) selection.copy_from(*this, path);
  return selection;
}

bool ConfigTree::copy_from(const ConfigTree& source, std::span<const std::string> path) {
  rule_ = source.rule_;
  rank_ = source.rank_;
  inactive_ = source.inactive_;
  if (path.empty()) {
    branches_ = source.branches_;
    return true;
  }
  const auto original = source.branches_.find(path.front());
  if (original == source.branches_.end()) return false;
  const auto [copy, added] = branches_.try_emplace(path.front());
  if (copy->second.copy_from(original->second, path.subspan(1))) return true;
  if (added) branches_.erase(copy);
  return false;
}

}  // namespace wiremul
