// The statements that read_config() understands, grouped by object, with references not yet followed.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "shared/netconf/set_commands.h"

namespace wiremul {

// Objects by name, in the order of their first mention.
template <class Stanza>
class Named {
 public:
  Stanza& operator[](const std::string& name) {
    const auto [place, added] = places_.try_emplace(name, stanzas_.size());
    if (added) stanzas_.emplace_back().name = name;
    return stanzas_[place->second];
  }
  const Stanza* find(const std::string& name) const {
    const auto place = places_.find(name);
    return place == places_.end() ? nullptr : &stanzas_[place->second];
  }
  const std::vector<Stanza>& all() const { return stanzas_; }

 private:
  std::vector<Stanza> stanzas_;
  std::map<std::string, size_t> places_;
};

struct VlanStanza {
  std::string name;
  Words ids;  // Ids and ranges.
  std::string input_filter;
  std::string output_filter;
};

struct InterfaceStanza {
  std::string name;
  bool switching = false;
  bool trunk = false;
  bool disabled = false;
  std::string mtu;
  Words members;
  std::string input_filter;
  std::string output_filter;
  std::string storm_profile;
};

struct TermStanza {
  std::string name;
  Words destinations;
  Words sources;
  bool has_other_conditions = false;
  std::string counter;
  std::string mirror;
  bool discard = false;
};

struct FilterStanza {
  std::string name;
  Named<TermStanza> terms;
};

struct StormStanza {
  std::string name;
  std::string percent;
  bool shuts_port_down = false;
};

struct MirrorStanza {
  std::string name;
  std::string output_interface;
};

struct Stanzas {
  Named<VlanStanza> vlans;
  Named<InterfaceStanza> interfaces;
  Named<FilterStanza> filters;
  Named<StormStanza> storm_profiles;
  Named<MirrorStanza> mirrors;
  std::set<std::string> ingress_analyzers;
};

// The `set` commands, without whatever a `deactivate` command covers.
std::vector<Words> active_commands(std::span<const Words> commands);

// Reads the active commands only.
Stanzas collect_stanzas(std::span<const Words> commands);

}  // namespace wiremul
