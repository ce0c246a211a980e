#include "controller/junos/render.h"

#include <algorithm>
#include <initializer_list>

#include "shared/base/error.h"

namespace wiremul {
namespace {

class Renderer {
 public:
  Commands render(const SwitchConfig& config) && {
    for (const Mirror& mirror : config.mirrors) {
      path_ = {"set", "forwarding-options", "port-mirroring", "instance", ours(mirror.name)};
      add({"family", "ethernet-switching", "output", "interface", mirror.output_port});
    }
    for (const Filter& filter : config.filters) {
      for (const FilterTerm& term : filter.terms) add_term(filter, term);
    }
    for (const Vlan& vlan : config.vlans) {
      path_ = {"set", "vlans", ours(vlan.name)};
      add({"vlan-id", std::to_string(vlan.id)});
      if (!vlan.input_filter.empty()) add({"forwarding-options", "filter", "input", vlan.input_filter});
    }
    for (const SwitchPort& port : config.ports) {
      path_ = {"set", "interfaces", port.name, "unit", "0", "family", "ethernet-switching"};
      add({"interface-mode", port.trunk ? "trunk" : "access"});
      for (const std::string& vlan : port.vlans) add({"vlan", "members", vlan});
      if (!port.input_filter.empty()) add({"filter", "input", port.input_filter});
    }
    return std::move(commands_);
  }

 private:
  static const std::string& ours(const std::string& name) {
    if (!is_our_name(name))
      throw InputError("{} is not ours to set; its name must start with wiremul-", name);
    return name;
  }

  // With its length and without host bits, as Junos lists it.
  static std::string text_of(const MacPrefix& prefix) {
    return fmt::format("{}/{}", Mac{prefix.address.value & prefix.mask()}.text(), prefix.bits);
  }

  void add(std::initializer_list<std::string> words) {
    Words& command = commands_.emplace_back(path_);
    command.insert(command.end(), words);
  }

  void add_term(const Filter& filter, const FilterTerm& term) {
    path_ = {"set",    "firewall",        "family", "ethernet-switching",
             "filter", ours(filter.name), "term",   term.name};
    if (term.source) add({"from", "source-mac-address", text_of(*term.source)});
    if (term.destination) add({"from", "destination-mac-address", text_of(*term.destination)});
    if (!term.counter.empty()) add({"then", "count", term.counter});
    if (!term.mirror.empty()) add({"then", "port-mirror-instance", term.mirror});
    add({"then", term.discard ? "discard" : "accept"});
  }

  Words path_;
  Commands commands_;
};

}  // namespace

Commands commands_of(const SwitchConfig& config) { return Renderer().render(config); }

std::vector<std::string> render_set_commands(const SwitchConfig& config) {
  const Commands commands = commands_of(config);
  std::vector<std::string> lines(commands.size());
  std::ranges::transform(commands, lines.begin(), [](const Words& command) { return join_words(command); });
  return lines;
}

}  // namespace wiremul
