#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "shared/netconf/set_commands.h"
#include "soft_switch/netconf/rpc_error.h"
#include "soft_switch/netconf/schema.h"

namespace wiremul {

// A configuration with one node for each word: a path from the root to a leaf is a statement.
class ConfigTree {
 public:
  using Branch = std::pair<const std::string, ConfigTree>;

  // Runs set, delete, deactivate and activate commands. As in Junos, a bad one does not stop the others.
  std::vector<RpcComplaint> load(std::span<const Words> commands);

  // The commands that rebuild it, as `show configuration | display set` lists them.
  std::vector<Words> commands() const;
  // About the length of those commands as text, without forming them.
  size_t listed_bytes(size_t prefix_bytes = 0) const;
  // Only what lies under one of the paths.
  ConfigTree select(std::span<const Words> paths) const;

  // In the order in which they were first set, which is the order of a filter's terms.
  std::vector<const Branch*> branches() const;
  bool is_leaf() const { return branches_.empty(); }
  bool inactive() const { return inactive_; }
  const GrammarRule* rule() const { return rule_; }

 private:
  using Path = std::span<const StatementWord>;

  bool run(const std::string& verb, const ParsedStatement& statement);
  void set(Path path);
  bool erase(Path path);
  ConfigTree* find(Path path);
  bool copy_from(const ConfigTree& source, std::span<const std::string> path);
  void list(Words& command, std::vector<Words>& commands) const;

  std::map<std::string, ConfigTree> branches_;
  const GrammarRule* rule_ = nullptr;
  size_t rank_ = 0;  // Among its siblings.
  size_t next_rank_ = 0;
  bool inactive_ = false;
};

}  // namespace wiremul
