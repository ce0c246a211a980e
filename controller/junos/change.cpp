#include "controller/junos/change.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "controller/junos/render.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

// Commands by the path of the object that they describe, such as {"vlans", "wiremul-3900"}.
using Objects = std::map<Words, Commands>;

// The length of that path, or 0 for what is none of our business.
size_t object_length(const Words& command) {
  const auto ours = [&](std::string_view pattern, size_t name) {
    return begins(command, pattern) && is_our_name(command[name]);
  };
  if (ours("* firewall family ethernet-switching filter *", 5)) return 5;
  if (ours("* forwarding-options port-mirroring instance *", 4)) return 4;
  if (ours("* vlans *", 2) || begins(command, "* interfaces *")) return 2;
  if (!ours("* groups * interfaces *", 2)) return 0;
  if (command[2] == kSavedGroup) return 4;
  if (!command[2].starts_with("wiremul-saved-")) return 0;
  throw RunError("another version of wiremul saved ports in group {}; run `wiremul switch remove` with it",
                 command[2]);
}

Objects objects_of(const Commands& commands) {
  Objects objects;
  for (const Words& command : commands) {
    const size_t length = object_length(command);
    if (length > 0) objects[Words(command.begin() + 1, command.begin() + 1 + length)].push_back(command);
  }
  return objects;
}

// Terms count in their order, the statements inside them do not, and Junos adds a unit to a mirror's port.
std::pair<Words, std::set<Words>> meaning_of(const Commands& commands) {
  Words terms;
  std::set<Words> statements;
  for (Words command : commands) {
    if (begins(command, "set firewall * * * * term *") && (terms.empty() || terms.back() != command[7])) {
      terms.push_back(command[7]);
    }
    if (begins(command, "set forwarding-options")) command.back() = port_of_interface(command.back());
    statements.insert(std::move(command));
  }
  return {std::move(terms), std::move(statements)};
}

bool is_membership(const Words& command) {
  return begins(command, "set interfaces * unit 0 family ethernet-switching vlan members *");
}

bool names_our_object(const Words& command) {
  return is_our_name(command.back()) &&
         (is_membership(command) ||
          begins(command, "set interfaces * unit 0 family ethernet-switching filter input *"));
}

bool has_command(const Commands& commands, const Words& command) {
  return std::ranges::find(commands, command) != commands.end();
}

// The highest level above `command` that holds none of `kept`, so that no empty level stays behind.
Words level_to_delete(const Words& command, const Commands& kept) {
  size_t length = 0;
  for (const Words& other : kept) {
    const auto stop = std::ranges::mismatch(command, other).in1;
    length = std::max<size_t>(length, stop - command.begin() + 1);
  }
  if (length < command.size() && (command[length - 1] == "unit" || command[length - 1] == "family")) ++length;
  return {command.begin() + 1, command.begin() + std::min(length, command.size())};
}

class ChangePlanner {
 public:
  ChangePlanner(const Commands& current, const SwitchConfig& wanted)
      : wanted_(wanted), before_(objects_of(current)), after_(objects_of(commands_of(wanted))) {}

  ConfigChange plan() && {
    std::set<std::string> ports;
    for (const SwitchPort& port : wanted_.ports) ports.insert(port.name);
    for (const auto& [path, commands] : before_) {
      if (path[0] == "groups" || std::ranges::any_of(commands, names_our_object)) ports.insert(path.back());
    }
    for (const std::string& port : ports) plan_port(port);
    plan_saved_group();

    // What refers to an object goes before it does.
    for (const std::string_view top : {"vlans", "firewall", "forwarding-options"}) {
      for (const auto& [path, commands] : before_) {
        if (path[0] == top && !after_.contains(path)) erase(path);
      }
    }
    for (const auto& [path, commands] : after_) {
      if (path[0] != "interfaces" && path[0] != "groups") replace_if_different(path, commands);
    }
    change_.difference.commands = std::move(deletions_);
    for (std::string& line : additions_) change_.difference.commands.push_back(std::move(line));
    return std::move(change_);
  }

 private:
  static Words saved_path(const std::string& port) {
    return {"groups", std::string(kSavedGroup), "interfaces", port};
  }

  Commands before(const Words& path) const {
    const auto found = before_.find(path);
    return found == before_.end() ? Commands{} : found->second;
  }

  void erase(const Words& path) {
    std::string line = "delete " + join_words(path);
    if (std::ranges::count(deletions_, line) == 0) deletions_.push_back(std::move(line));
  }

  void add(const Words& command) { additions_.push_back(join_words(command)); }

  // Any edit resets a filter's counters, so nothing is gained by keeping some of its terms.
  void replace_if_different(const Words& path, const Commands& commands) {
    if (const auto found = before_.find(path); found != before_.end()) {
      if (meaning_of(found->second) == meaning_of(commands)) return;
      erase(path);
    }
    for (const Words& command : commands) add(command);
  }

  void plan_port(const std::string& name) {
    const Words path{"interfaces", name};
    const Commands present = before(path);
    Commands theirs = present;
    const bool held = std::erase_if(theirs, names_our_object) > 0;
    if (held && std::ranges::none_of(theirs, is_membership)) {
      std::erase_if(theirs, [](const Words& command) {
        return begins(command, "set interfaces * unit 0 family ethernet-switching interface-mode");
      });
    }
    if (const auto port = std::ranges::find(wanted_.ports, name, &SwitchPort::name);
        port != wanted_.ports.end()) {
      if (!held) change_.new_ports.push_back(name);
      clear_the_way(*port, held, theirs);
      theirs.insert(theirs.end(), after_[path].begin(), after_[path].end());
    } else {
      release(name, present, theirs);
    }
    edit_port(path, present, theirs);
  }

  // Moves what is in the way from `theirs` to the saved group.
  void clear_the_way(const SwitchPort& port, bool held, Commands& theirs) {
    Commands& saved = saved_[port.name] = before(saved_path(port.name));
    // Storm control that was added to a port of ours is judged by what it does.
    const auto obstacle = std::ranges::find_if(theirs, [&](const Words& command) {
      return obstacle_in(command, port) && !(held && is_storm_control(command));
    });
    if (obstacle == theirs.end()) return;
    const std::string cause = fmt::format("port {} {} (`{}`)", port.name,
                                          obstacle_in(*obstacle, port).value_or(""), join_words(*obstacle));
    if (!saved.empty()) {
      throw RunError(
          "{}, and an earlier take-over's copy of it is still saved; undo that setting, or `delete {}`",
          cause, join_words(saved_path(port.name)));
    }
    if (change_.refusal.empty()) {
      change_.refusal = cause +
                        "; change that, name another port, or let `wiremul switch apply --take-over` save "
                        "and replace it";
    }
    // A `deactivate` is only valid next to what it covers.
    const bool everything = std::ranges::any_of(theirs, [](const Words& c) { return c[0] != "set"; });
    const auto in_the_way = [&](const Words& command) { return everything || obstacle_in(command, port); };
    for (Words command : theirs) {
      if (!in_the_way(command)) continue;
      change_.difference.replaced.push_back(join_words(command));
      command.insert(command.begin() + 1, {"groups", std::string(kSavedGroup)});
      saved.push_back(std::move(command));
    }
    std::erase_if(theirs, in_the_way);
  }

  // Adds to `theirs` what was saved, unless that would undo a later commit.
  void release(const std::string& name, const Commands& present, Commands& theirs) {
    if (std::ranges::any_of(theirs, is_membership)) {
      // Someone's own trunk was given our VLAN. That is for the safety check to refuse, not for us to edit.
      for (const Words& command : present) {
        if (is_membership(command) && after_.contains({"vlans", command.back()})) theirs.push_back(command);
      }
    }
    const Commands saved = before(saved_path(name));
    if (!saved.empty() && std::ranges::any_of(theirs, is_use_of_port)) {
      saved_[name] = saved;
      change_.still_saved.push_back(name);
      return;
    }
    const auto is_mtu = [](const Words& command) { return begins(command, "* interfaces * mtu"); };
    const bool has_later_mtu = std::ranges::any_of(theirs, is_mtu);
    for (Words command : saved) {
      command.erase(command.begin() + 1, command.begin() + 3);
      if (has_command(theirs, command) || (has_later_mtu && is_mtu(command))) continue;
      change_.difference.restored.push_back(join_words(command));
      theirs.push_back(std::move(command));
    }
  }

  void edit_port(const Words& path, const Commands& present, const Commands& desired) {
    Commands kept;
    Commands dropped;
    for (const Words& command : present) (has_command(desired, command) ? kept : dropped).push_back(command);
    if (std::ranges::any_of(dropped, [](const Words& command) { return command[0] != "set"; })) kept.clear();
    for (const Words& command : dropped) erase(kept.empty() ? path : level_to_delete(command, kept));
    for (const Words& command : desired) {
      if (!has_command(kept, command)) add(command);
    }
  }

  void plan_saved_group() {
    std::erase_if(saved_, [](const auto& port) { return port.second.empty(); });
    for (const auto& [path, commands] : before_) {
      if (path[0] != "groups" || saved_.contains(path.back())) continue;
      erase(saved_.empty() ? Words(path.begin(), path.begin() + 2) : path);
    }
    for (const auto& [port, commands] : saved_) replace_if_different(saved_path(port), commands);
  }

  const SwitchConfig& wanted_;
  const Objects before_;
  Objects after_;
  std::map<std::string, Commands> saved_;  // By port: what the group holds afterwards.
  std::vector<std::string> deletions_;
  std::vector<std::string> additions_;
  ConfigChange change_;
};

}  // namespace

ConfigChange plan_change(const Commands& current, const SwitchConfig& wanted) {
  return ChangePlanner(current, wanted).plan();
}

}  // namespace wiremul
