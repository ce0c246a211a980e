#include "soft_switch/dataplane/tables.h"

#include <algorithm>
#include <bit>

namespace wiremul {
namespace {

// Port filters and VLAN filters never share a slice.
class Tcam {
 public:
  enum Use { by_ports, by_vlans };

  explicit Tcam(int taken) : free_slices_(kTcamSlices - tcam_slices_for(taken)) {}

  // The filter's index, or kNone if there is none or it does not fit.
  int program(std::vector<ProgrammedFilter>& filters, const std::string& name, Use use) {
    const auto filter = std::ranges::find(filters, name, [](const auto& one) { return one.source.name; });
    if (filter == filters.end()) return FilterTable::kNone;
    auto terms = terms_;
    terms[use] += filter->source.terms.size() + 1;
    if (tcam_slices_for(terms[by_ports]) + tcam_slices_for(terms[by_vlans]) > free_slices_)
      return FilterTable::kNone;
    terms_ = terms;
    return static_cast<int>(filter - filters.begin());
  }

 private:
  int64_t free_slices_;
  std::array<size_t, 2> terms_{};
};

}  // namespace

Tables compile_tables(const SwitchConfig& config, const std::vector<std::string>& cabled_ports,
                      int tcam_terms_taken) {
  const auto bit_of = [&](const std::string& port) {
    const size_t index = std::ranges::find(cabled_ports, port) - cabled_ports.begin();
    return index < cabled_ports.size() ? 1u << index : 0u;
  };
  Tables tables;
  for (const Filter& filter : config.filters) {
    tables.filters.push_back({filter, FilterTable(filter, config.mirrors), tables.counters});
    tables.counters += tables.filters.back().table.counter_names().size();
  }
  for (const Mirror& mirror : config.mirrors) tables.mirror_outputs.push_back(bit_of(mirror.output_port));

  Tcam tcam(tcam_terms_taken);
  tables.ports.resize(cabled_ports.size());
  for (const SwitchPort& port : config.ports) {
    const int filter = tcam.program(tables.filters, port.input_filter, Tcam::by_ports);
    const uint32_t bit = bit_of(port.name);
    if (bit == 0) continue;
    PortTable& table = tables.ports[std::countr_zero(bit)];
    table = {!port.disabled, port.trunk, 0, static_cast<uint32_t>(port.mtu), filter, port.storm_control};
    if (table.enabled) tables.enabled_ports |= bit;
    for (const Vlan& vlan : config.vlans) {
      if (std::ranges::count(port.vlans, vlan.name) == 0) continue;
      tables.vlans.at(vlan.id).members |= bit;
      if (!port.trunk) table.access_vlan = vlan.id;
    }
  }
  for (const Vlan& vlan : config.vlans) {
    tables.vlans.at(vlan.id).filter = tcam.program(tables.filters, vlan.input_filter, Tcam::by_vlans);
  }
  return tables;
}

}  // namespace wiremul
