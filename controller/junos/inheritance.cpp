#include "controller/junos/inheritance.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>
#include <sstream>

#include "shared/base/error.h"
#include "shared/netconf/read_config.h"
#include "shared/netconf/stanzas.h"

namespace wiremul {
namespace {

constexpr size_t kMaxInherited = 500'000;
constexpr int kMaxGroupNesting = 16;
// What * stands for in TYPE-MEMBER/PIC/PORT:CHANNEL, with room for the largest fabric.
constexpr std::array kHighestPortNumbers{19, 3, 127, 3};
constexpr int kHighestPlainNumber = 1023;  // As in ae1023.
// A statement's own value hides an inherited one. For lists, such as VLAN members, both count.
constexpr auto kSingleValued =
    std::to_array<std::string_view>({"input", "interface-mode", "mtu", "storm-control", "vlan-id"});

void check_inherited_size(size_t size) {
  if (size <= kMaxInherited) return;
  throw RunError("its groups and interface ranges expand to over {} statements; narrow their wildcards",
                 kMaxInherited);
}

// 1,3-5
std::vector<int> numbers_in_list(const std::string& list) {
  std::vector<int> numbers;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    std::erase(item, ' ');
    const size_t dash = item.find('-');
    const auto first = read_number(item.substr(0, dash), 0, kHighestPlainNumber);
    const auto last = read_number(item.substr(dash + 1), 0, kHighestPlainNumber);
    if (!first || !last)
      throw RunError("cannot read [{}] in an interface-range; write it as in [1,3-5]", list);
    for (int number = *first; number <= *last; ++number) numbers.push_back(number);
  }
  return numbers;
}

// The ports of a member such as xe-0/0/[0-3,8] or et-0/*/*.
Words ports_matching(const std::string& pattern) {
  Words names{""};
  size_t field = 0;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '*' && pattern[at] != '[') {
      if (pattern[at] == '/' || pattern[at] == ':')
        field = std::min(field + 1, kHighestPortNumbers.size() - 1);
      for (std::string& name : names) name += pattern[at];
      continue;
    }
    const bool physical = pattern.find('/') != std::string::npos;
    std::string list = fmt::format("0-{}", physical ? kHighestPortNumbers[field] : kHighestPlainNumber);
    if (pattern[at] == '[') {
      list = pattern.substr(at + 1, pattern.find(']', at) - at - 1);
      at += list.size() + 1;
    }
    const std::vector<int> numbers = numbers_in_list(list);
    check_inherited_size(names.size() * numbers.size());
    Words longer;
    for (const std::string& name : names) {
      for (const int number : numbers) longer.push_back(name + std::to_string(number));
    }
    names = std::move(longer);
  }
  return names;
}

// et-0/0/96 is et-*/*/* with 0, 0 and 96.
std::pair<std::string, std::vector<uint64_t>> shape_of(const std::string& port) {
  std::pair<std::string, std::vector<uint64_t>> shape;
  auto& [pattern, numbers] = shape;
  for (const unsigned char c : port) {
    if (std::isdigit(c) == 0) {
      pattern += c;
    } else if (numbers.empty() || !pattern.ends_with('*')) {
      pattern += '*';
      numbers.push_back(c - '0');
    } else {
      numbers.back() = numbers.back() * 10 + (c - '0');
    }
  }
  return shape;
}

Words ports_between(const std::string& first, const std::string& last) {
  const auto lowest = shape_of(first);
  const auto highest = shape_of(last);
  Words ports = ports_matching(lowest.first);
  std::erase_if(ports, [&](const std::string& port) {
    const auto numbers = shape_of(port).second;
    return numbers < lowest.second || highest.second < numbers;
  });
  return ports;
}

bool lies_below(const Words& command, const Words& path) {
  return std::ranges::mismatch(path, command).in1 == path.end();
}

class Inheritance {
 public:
  explicit Inheritance(const Commands& configuration) {
    for (Words& command : active_commands(configuration)) {
      if (begins(command, "set groups * *")) {
        Commands& group = groups_[command[2]];
        command.erase(command.begin() + 1, command.begin() + 3);
        group.push_back(std::move(command));
      } else {
        commands_.push_back(std::move(command));
      }
    }
    own_ = commands_.size();
  }

  Commands expand() && {
    const bool inherits = !groups_.empty() || std::ranges::any_of(commands_, is_of_range);
    if (inherits) known_.insert(commands_.begin(), commands_.end());
    // What is inherited can match a wildcard, or apply a group, in its turn.
    for (int round = 0; inherits; ++round) {
      if (round == kMaxGroupNesting) throw RunError("its groups nest over {} deep; flatten them", round);
      const size_t before = commands_.size();
      expand_ranges();
      expand_groups();
      if (commands_.size() == before) break;
    }
    std::erase_if(commands_, is_of_range);
    return std::move(commands_);
  }

 private:
  static bool is_of_range(const Words& command) { return begins(command, "set interfaces interface-range"); }

  Words words_after(const Words& path) const {
    Words words;
    for (auto at = known_.upper_bound(path); at != known_.end() && lies_below(*at, path); ++at) {
      if (words.empty() || words.back() != (*at)[path.size()]) words.push_back((*at)[path.size()]);
    }
    return words;
  }

  void inherit(Words command) {
    const Words keyword(command.begin(), command.end() - 1);
    if (std::ranges::count(kSingleValued, keyword.back()) > 0 && !words_after(keyword).empty()) return;
    if (known_.insert(command).second) commands_.push_back(std::move(command));
    check_inherited_size(commands_.size() - own_);
  }

  void expand_ranges() {
    std::map<std::string, Words> members;
    Commands settings;
    for (const Words& command : commands_) {
      if (!begins(command, "set interfaces interface-range * *")) continue;
      Words& ports = members[command[3]];
      if (begins(command, "* * * * member *")) {
        std::ranges::move(ports_matching(command[5]), std::back_inserter(ports));
      } else if (begins(command, "* * * * member-range * to *")) {
        std::ranges::move(ports_between(command[5], command[7]), std::back_inserter(ports));
      } else {
        settings.push_back(command);
      }
      check_inherited_size(ports.size());
    }
    for (Words& setting : settings) {
      const Words& ports = members[setting[3]];
      setting.erase(setting.begin() + 2);
      for (const std::string& port : ports) {
        setting[2] = port;
        inherit(setting);
      }
    }
  }

  void expand_groups() {
    Commands applications;
    std::ranges::copy_if(commands_, std::back_inserter(applications), [](const Words& command) {
      return command.size() > 2 && command[command.size() - 2] == "apply-groups";
    });
    // The innermost and first listed has its say first.
    std::ranges::stable_sort(applications, std::greater{}, &Words::size);
    for (const Words& application : applications) {
      const Words level(application.begin(), application.end() - 2);
      for (const Words& pattern : groups_[application.back()]) {
        for (Words& command : instances(pattern, level)) {
          if (!is_excepted(command, level, application.back())) inherit(std::move(command));
        }
      }
    }
  }

  // The statements below `level` that `pattern` stands for. A <wildcard> matches only what exists.
  Commands instances(const Words& pattern, const Words& level) const {
    if (pattern.size() <= level.size()) return {};
    Commands paths{{}};
    for (const std::string& word : pattern) {
      const bool wild = word.starts_with('<') && word.ends_with('>');
      Commands longer;
      for (const Words& path : paths) {
        for (const std::string& next : wild ? words_after(path) : Words{word}) {
          if (path.size() < level.size() && next != level[path.size()]) continue;
          if (wild && (next.starts_with("apply-") || next == "interface-range" ||
                       ::fnmatch(word.substr(1, word.size() - 2).c_str(), next.c_str(), 0) != 0)) {
            continue;
          }
          longer.emplace_back(path).push_back(next);
        }
      }
      paths = std::move(longer);
    }
    return paths;
  }

  bool is_excepted(const Words& command, const Words& level, const std::string& group) const {
    for (size_t length = level.size(); length < command.size(); ++length) {
      Words exception(command.begin(), command.begin() + length);
      exception.insert(exception.end(), {"apply-groups-except", group});
      if (known_.contains(exception)) return true;
    }
    return false;
  }

  std::map<std::string, Commands> groups_;
  Commands commands_;
  size_t own_ = 0;
  std::set<Words> known_;
};

}  // namespace

Commands effective_commands(const Commands& configuration) { return Inheritance(configuration).expand(); }

}  // namespace wiremul
