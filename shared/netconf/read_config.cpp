#include "shared/netconf/read_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "shared/base/text.h"
#include "shared/netconf/stanzas.h"

namespace wiremul {
namespace {

constexpr int kLowestJunosMtu = 256;
constexpr int kHighestJunosMtu = 9216;
// Address lists multiply and VLAN ranges expand, so a short text could otherwise fill the memory.
constexpr size_t kMaxExpansion = 2'000'000;
// No frame comes from the broadcast address.
constexpr MacPrefix kNoSource{Mac{0xffff'ffff'ffff}};

// Follows the references between stanzas.
class Resolver {
 public:
  explicit Resolver(const Stanzas& stanzas) : stanzas_(stanzas) {}

  ConfigReading resolve() && {
    for (const VlanStanza& vlan : stanzas_.vlans.all()) add_vlan(vlan);
    for (const InterfaceStanza& interface : stanzas_.interfaces.all()) add_port(interface);
    for (const FilterStanza& filter : stanzas_.filters.all()) add_filter(filter);
    add_mirrors();
    return std::move(reading_);
  }

 private:
  void fault(std::string message) {
    reading_.faults.push_back({fmt::format("[edit {}]", path_), std::move(message)});
  }

  bool expand(size_t entries) {
    const bool fitted = expansion_ <= kMaxExpansion;
    expansion_ += entries;
    if (expansion_ <= kMaxExpansion) return true;
    if (fitted) fault(fmt::format("More than {} filter entries and VLAN memberships", kMaxExpansion));
    return false;
  }

  template <class Stanza>
  std::string refer(const Named<Stanza>& objects, std::string_view kind, const std::string& name) {
    if (name.empty() || objects.find(name) != nullptr) return name;
    fault(fmt::format("Referenced {} '{}' is not defined", kind, name));
    return {};
  }

  int number(const std::string& word, int lowest, int highest, int otherwise) {
    if (word.empty()) return otherwise;
    const auto value = read_number(word, lowest, highest);
    if (!value) fault(fmt::format("Value {} is not within range ({}..{})", word, lowest, highest));
    return value.value_or(otherwise);
  }

  void add_vlan(const VlanStanza& vlan) {
    path_ = "vlans " + vlan.name;
    const std::string filter = refer(stanzas_.filters, "filter", vlan.input_filter);
    refer(stanzas_.filters, "filter", vlan.output_filter);
    std::vector<int>& ids = ids_of_stanza_[vlan.name];
    for (const std::string& word : vlan.ids) {
      const auto range = read_id_range(word);
      if (!range) {
        fault(fmt::format("Value {} is not within range (1..{})", word, kLastVlan));
        continue;
      }
      const bool is_list = vlan.ids.size() > 1 || range->first != range->last;
      for (int id = range->first; id <= range->last; ++id) {
        const std::string name = is_list ? fmt::format("{}-vlan-{:04}", vlan.name, id) : vlan.name;
        const auto [owner, added] = vlan_of_id_.try_emplace(id, name);
        if (!added) {
          fault(fmt::format("vlan-id {} of vlan {} is already used by vlan {}", id, name, owner->second));
          break;
        }
        ids.push_back(id);
        reading_.config.vlans.push_back({name, static_cast<uint16_t>(id), filter});
      }
    }
  }

  std::vector<int> ids_of_member(const std::string& member) {
    if (const auto named = ids_of_stanza_.find(member); named != ids_of_stanza_.end()) return named->second;
    const auto range = member == "all" ? IdRange{1, kLastVlan} : read_id_range(member);
    std::vector<int> ids;
    if (range) {
      const auto end = vlan_of_id_.upper_bound(range->last);
      for (auto vlan = vlan_of_id_.lower_bound(range->first); vlan != end; ++vlan) ids.push_back(vlan->first);
    }
    if (ids.empty() && member != "all") fault(fmt::format("Referenced vlan '{}' is not defined", member));
    return ids;
  }

  std::vector<std::string> vlans_of(const InterfaceStanza& interface) {
    Words members = interface.members;
    if (members.empty() && interface.trunk) fault("A trunk interface needs vlan members");
    const bool takes_default = members.empty() && interface.switching && !interface.trunk;
    if (takes_default && ids_of_stanza_.contains("default")) members.emplace_back("default");

    std::set<int> seen;
    std::vector<std::string> names;
    for (const std::string& member : members) {
      if (expansion_ > kMaxExpansion) break;
      const std::vector<int> ids = ids_of_member(member);
      expand(ids.size());
      for (const int id : ids) {
        if (seen.insert(id).second) names.push_back(vlan_of_id_.at(id));
      }
    }
    if (!interface.trunk && names.size() > 1) fault("Access interface can be part of only one vlan");
    return names;
  }

  void add_port(const InterfaceStanza& interface) {
    path_ = "interfaces " + interface.name;
    SwitchPort port{.name = interface.name,
                    .vlans = vlans_of(interface),
                    .trunk = interface.trunk,
                    .disabled = interface.disabled,
                    .mtu = number(interface.mtu, kLowestJunosMtu, kHighestJunosMtu, kDefaultMtu),
                    .input_filter = refer(stanzas_.filters, "filter", interface.input_filter)};
    refer(stanzas_.filters, "filter", interface.output_filter);
    refer(stanzas_.storm_profiles, "storm control profile", interface.storm_profile);
    if (const StormStanza* profile = stanzas_.storm_profiles.find(interface.storm_profile)) {
      path_ = "forwarding-options storm-control-profiles " + profile->name;
      port.storm_control = {number(profile->percent, 1, 100, StormControl{}.percent),
                            profile->shuts_port_down};
    }
    reading_.config.ports.push_back(std::move(port));
  }

  // Without addresses, the one entry that matches any.
  std::vector<std::optional<MacPrefix>> prefixes(const Words& addresses) {
    std::vector<std::optional<MacPrefix>> prefixes(addresses.empty() ? 1 : 0);
    for (const std::string& address : addresses) {
      if (const auto prefix = read_mac_prefix(address)) {
        prefixes.push_back(prefix);
      } else {
        fault(fmt::format("Invalid MAC address '{}'", address));
      }
    }
    return prefixes;
  }

  void add_filter(const FilterStanza& stanza) {
    path_ = "firewall family ethernet-switching filter " + stanza.name;
    Filter filter{.name = stanza.name};
    for (const TermStanza& term : stanza.terms.all()) {
      const std::string mirror = refer(stanzas_.mirrors, "port-mirroring instance", term.mirror);
      const auto destinations = prefixes(term.destinations);
      const auto sources = prefixes(term.sources);
      if (!expand(destinations.size() * sources.size())) break;
      for (const auto& destination : destinations) {
        for (const auto& source : sources) {
          filter.terms.push_back({term.name, destination, term.has_other_conditions ? kNoSource : source,
                                  term.counter, mirror, term.discard});
        }
      }
    }
    reading_.config.filters.push_back(std::move(filter));
  }

  void add_mirrors() {
    path_ = "forwarding-options port-mirroring";
    for (const MirrorStanza& mirror : stanzas_.mirrors.all()) {
      const std::string& interface = mirror.output_interface;
      reading_.config.mirrors.push_back({mirror.name, interface.substr(0, interface.find('.'))});
    }
    if (reading_.config.mirrors.size() + stanzas_.ingress_analyzers.size() > kIngressMirrors) {
      fault(fmt::format("At most {} mirroring instances can mirror ingress traffic", kIngressMirrors));
    }
  }

  const Stanzas& stanzas_;
  ConfigReading reading_;
  std::string path_;  // Of the object being resolved.
  size_t expansion_ = 0;
  std::map<int, std::string> vlan_of_id_;
  std::map<std::string, std::vector<int>> ids_of_stanza_;
};

}  // namespace

ConfigReading read_config(std::span<const Words> commands) {
  const Stanzas stanzas = collect_stanzas(commands);
  return Resolver(stanzas).resolve();
}

std::optional<int> read_number(std::string_view word, int lowest, int highest) {
  const auto value = parse_integer<int>(word);
  return value && *value >= lowest && *value <= highest ? value : std::nullopt;
}

std::optional<IdRange> read_id_range(std::string_view word) {
  const size_t dash = word.find('-');
  const auto first = read_number(word.substr(0, dash), 1, kLastVlan);
  if (!first) return std::nullopt;
  if (dash == std::string_view::npos) return IdRange{*first, *first};
  const auto last = read_number(word.substr(dash + 1), *first, kLastVlan);
  if (!last) return std::nullopt;
  return IdRange{*first, *last};
}

std::optional<MacPrefix> read_mac_prefix(std::string_view word) {
  const size_t slash = word.find('/');
  const auto address = Mac::parse(word.substr(0, slash));
  const auto bits = slash == std::string_view::npos ? 48 : read_number(word.substr(slash + 1), 0, 48);
  if (!address || !bits) return std::nullopt;
  return MacPrefix{*address, *bits};
}

}  // namespace wiremul
