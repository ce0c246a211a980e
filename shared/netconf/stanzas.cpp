#include "shared/netconf/stanzas.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace wiremul {
namespace {

// The words of a statement that are still to be read.
class Rest {
 public:
  explicit Rest(std::span<const std::string> words) : words_(words) {}

  bool empty() const { return words_.empty(); }
  size_t size() const { return words_.size(); }
  const std::string& take() {
    const std::string& word = words_.front();
    words_ = words_.subspan(1);
    return word;
  }
  // Takes the keywords if they come next.
  bool skip(std::initializer_list<std::string_view> keywords) {
    if (size() < keywords.size() || !std::equal(keywords.begin(), keywords.end(), words_.begin())) {
      return false;
    }
    words_ = words_.subspan(keywords.size());
    return true;
  }
  // The same, but only if a value follows them.
  bool has_value(std::initializer_list<std::string_view> keywords) {
    return size() > keywords.size() && skip(keywords);
  }

 private:
  std::span<const std::string> words_;
};

void collect_vlan(VlanStanza& vlan, Rest& rest) {
  if (rest.has_value({"vlan-id"}) || rest.has_value({"vlan-id-list"})) {
    if (const std::string& id = rest.take(); id != "none") vlan.ids.push_back(id);
  } else if (rest.has_value({"forwarding-options", "filter", "input"})) {
    vlan.input_filter = rest.take();
  } else if (rest.has_value({"forwarding-options", "filter", "output"})) {
    vlan.output_filter = rest.take();
  }
}

void collect_switching(InterfaceStanza& interface, Rest& rest) {
  interface.switching = true;
  if (rest.has_value({"interface-mode"})) {
    interface.trunk = rest.take() == "trunk";
  } else if (rest.has_value({"vlan", "members"})) {
    interface.members.push_back(rest.take());
  } else if (rest.has_value({"filter", "input"})) {
    interface.input_filter = rest.take();
  } else if (rest.has_value({"filter", "output"})) {
    interface.output_filter = rest.take();
  } else if (rest.has_value({"storm-control"})) {
    interface.storm_profile = rest.take();
  }
}

void collect_interface(Named<InterfaceStanza>& interfaces, Rest& rest) {
  const std::string& name = rest.take();
  if (name == "interface-range") return;
  if (rest.has_value({"mtu"})) {
    interfaces[name].mtu = rest.take();
  } else if (rest.skip({"disable"}) || rest.skip({"unit", "0", "disable"})) {
    interfaces[name].disabled = true;
  } else if (rest.skip({"unit", "0", "family", "ethernet-switching"})) {
    collect_switching(interfaces[name], rest);
  }
}

void collect_condition(TermStanza& term, Rest& rest) {
  if (rest.skip({"vlan"})) return;
  if (rest.skip({"destination-mac-address"})) {
    if (!rest.empty()) term.destinations.push_back(rest.take());
  } else if (rest.skip({"source-mac-address"})) {
    if (!rest.empty()) term.sources.push_back(rest.take());
  }
  if (!rest.empty()) term.has_other_conditions = true;
}

void collect_filter(FilterStanza& filter, Rest& rest) {
  if (!rest.has_value({"term"})) return;
  TermStanza& term = filter.terms[rest.take()];
  if (rest.has_value({"from"})) {
    collect_condition(term, rest);
  } else if (rest.has_value({"then", "count"})) {
    term.counter = rest.take();
  } else if (rest.has_value({"then", "port-mirror-instance"})) {
    term.mirror = rest.take();
  } else if (rest.skip({"then", "discard"})) {
    term.discard = true;
  }
}

void collect_forwarding_option(Stanzas& stanzas, Rest& rest) {
  if (rest.has_value({"storm-control-profiles"})) {
    StormStanza& profile = stanzas.storm_profiles[rest.take()];
    if (rest.has_value({"all", "bandwidth-percentage"})) {
      profile.percent = rest.take();
    } else if (rest.skip({"action-shutdown"})) {
      profile.shuts_port_down = true;
    }
  } else if (rest.has_value({"port-mirroring", "instance"})) {
    MirrorStanza& mirror = stanzas.mirrors[rest.take()];
    if (rest.has_value({"family", "ethernet-switching", "output", "interface"})) {
      mirror.output_interface = rest.take();
    }
  } else if (rest.has_value({"analyzer"})) {
    const std::string& name = rest.take();
    if (rest.skip({"input", "ingress"})) stanzas.ingress_analyzers.insert(name);
  }
}

void collect_statement(Stanzas& stanzas, Rest rest) {
  if (rest.has_value({"vlans"})) {
    collect_vlan(stanzas.vlans[rest.take()], rest);
  } else if (rest.has_value({"interfaces"})) {
    collect_interface(stanzas.interfaces, rest);
  } else if (rest.has_value({"firewall", "family", "ethernet-switching", "filter"})) {
    collect_filter(stanzas.filters[rest.take()], rest);
  } else if (rest.skip({"forwarding-options"})) {
    collect_forwarding_option(stanzas, rest);
  }
}

using StatementWords = std::span<const std::string>;

struct WordOrder {
  bool operator()(StatementWords left, StatementWords right) const {
    return std::ranges::lexicographical_compare(left, right);
  }
};

}  // namespace

std::vector<Words> active_commands(std::span<const Words> commands) {
  std::set<StatementWords, WordOrder> inactive;
  for (const Words& command : commands) {
    if (Rest(command).has_value({"deactivate"})) inactive.insert(StatementWords(command).subspan(1));
  }
  std::vector<Words> kept;
  for (const Words& command : commands) {
    if (!Rest(command).has_value({"set"})) continue;
    const StatementWords statement = StatementWords(command).subspan(1);
    // What lies above an inactive part still exists: a VLAN does not go away with its filter.
    size_t active = 0;
    while (active < statement.size() && !inactive.contains(statement.first(active + 1))) ++active;
    kept.emplace_back(command.begin(), command.begin() + 1 + active);
  }
  return kept;
}

Stanzas collect_stanzas(std::span<const Words> commands) {
  Stanzas stanzas;
  for (const Words& command : active_commands(commands)) {
    collect_statement(stanzas, Rest(StatementWords(command).subspan(1)));
  }
  return stanzas;
}

}  // namespace wiremul
