#include "controller/topology/routes.h"

#include <algorithm>
#include <tuple>

#include "controller/topology/fabric.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

constexpr int kVlansPerChainedSwitch = 6;

void check_arrangement(const Config& config, const Fabric& fabric) {
  const ReadoutKind readout = config.pipeline.readout;
  for (size_t index = 0; index < config.switches.size(); ++index) {
    const SwitchEntry& entry = config.switches[index];
    if (entry.kind == SwitchKind::unmanaged && readout != ReadoutKind::forward) {
      throw InputError("the {} readout needs filters, and switch {} is unmanaged; use the forward readout",
                       name_of(readout), entry.name);
    }
    bool reached = false;
    for (size_t nic = 0; nic < config.nics.size(); ++nic) reached |= !fabric.paths_to(nic, index).empty();
    if (!reached) {
      throw InputError("no nic reaches switch {}; add a [[cable]] to it, or remove it", entry.name);
    }
  }
  if (readout != ReadoutKind::counters && config.nics.size() < 2) {
    throw InputError(
        "the {} readout needs two nic ports, because a switch never sends a frame back out of the port that "
        "it came in on; add a second [[nic]], or use the counters readout",
        name_of(readout));
  }
  if (config.network.arrangement == Arrangement::snake && !fabric.is_chain()) {
    throw InputError(
        "a snake needs its switches in one chain, with no branch, ring or gap; cable each to the next, or "
        "set network.arrangement = \"parallel\"");
  }
}

// The nic nearest to home, and then the shortest way out. Ties go to the nics that are listed first.
Path choose_path(const Config& config, const Fabric& fabric, size_t home) {
  const bool snake = config.network.arrangement == Arrangement::snake;
  const bool returns = config.pipeline.readout != ReadoutKind::counters;
  std::vector<Path> paths;
  for (size_t nic = 0; nic < (snake ? 1 : config.nics.size()); ++nic) {
    std::ranges::move(returns ? fabric.paths_through(nic, home) : fabric.paths_to(nic, home),
                      std::back_inserter(paths));
  }
  if (paths.empty()) {
    throw InputError(
        "frames from {} cannot pass through switch {} to another nic without crossing a switch twice; {}, or "
        "use the counters readout",
        snake ? config.nics.front().name : "a nic", config.switches[home].name,
        snake ? "cable the first nic to one end of the chain and another to the other end"
              : "cable another nic to that switch");
  }
  return *std::ranges::min_element(paths, {}, [](const Path& path) {
    return std::tuple(path.home, path.switches.size(), path.tx_nic, path.rx_nic);
  });
}

int routes_per_switch(const Config& config) {
  if (config.pipeline.readout == ReadoutKind::counters) return kBanks;
  if (config.network.arrangement == Arrangement::parallel) return 1;
  if (config.network.vlans_per_switch != 0) return config.network.vlans_per_switch;
  return config.switches.size() == 1 ? 1 : kVlansPerChainedSwitch;
}

// Spreads routes over parallel trunks.
class TrunkChooser {
 public:
  TrunkChooser(const Fabric& fabric, const std::vector<Path>& paths, bool mirroring)
      : fabric_(fabric), paths_(paths), mirroring_(mirroring), routes_on_(fabric.trunks().size()) {}

  // The two ends of a trunk for leaving the switch at `position` of `path`, the near end first.
  Trunk take(const Path& path, size_t position) {
    const size_t from = path.switches[position];
    const size_t to = path.switches[position + 1];
    std::vector<size_t> usable = fabric_.trunks_between(from, to);
    // A mirror's output cannot be a filter's input, so each direction gets its own trunks.
    if (mirroring_ && usable.size() > 1 && is_crossed(to, from)) {
      const auto middle = usable.begin() + std::ssize(usable) / 2;
      usable = from < to ? std::vector(usable.begin(), middle) : std::vector(middle, usable.end());
    }
    if (mirroring_ && position == path.home) usable.resize(std::min(usable.size(), kIngressMirrors));
    const size_t chosen = std::ranges::min(usable, {}, [this](size_t trunk) { return routes_on_[trunk]; });
    ++routes_on_[chosen];
    Trunk trunk = fabric_.trunks()[chosen];
    if (trunk[0].switch_index != from) std::swap(trunk[0], trunk[1]);
    return trunk;
  }

 private:
  bool is_crossed(size_t from, size_t to) const {
    return std::ranges::any_of(paths_, [&](const Path& path) {
      const auto crosses = [&](size_t here, size_t next) { return here == from && next == to; };
      return std::ranges::adjacent_find(path.switches, crosses) != path.switches.end();
    });
  }

  const Fabric& fabric_;
  const std::vector<Path>& paths_;
  bool mirroring_;
  std::vector<int> routes_on_;
};

std::vector<Hop> hops_along(const Path& path, const Fabric& fabric, TrunkChooser& trunks) {
  std::vector<Hop> hops{{path.switches.front(), fabric.port_of_nic(path.tx_nic).port}};
  for (size_t position = 0; position + 1 < path.switches.size(); ++position) {
    const auto [near, far] = trunks.take(path, position);
    hops.back().out_port = near.port;
    hops.push_back({far.switch_index, far.port});
  }
  if (path.rx_nic) hops.back().out_port = fabric.port_of_nic(*path.rx_nic).port;
  return hops;
}

void check_mirror_outputs(const Config& config, const std::vector<Route>& routes) {
  for (const Route& mirrored : routes) {
    const Hop& home = mirrored.hops[mirrored.home];
    const auto enters_there = [&](const Hop& hop) {
      return hop.switch_index == home.switch_index && hop.in_port == home.out_port;
    };
    for (const Route& route : routes) {
      if (std::ranges::none_of(route.hops, enters_there)) continue;
      throw InputError(
          "{}:{} would be both a mirror's output and a filter's input, which a switch cannot do; add a "
          "second cable beside it, or use the snake arrangement or the forward readout",
          config.switches[home.switch_index].name, home.out_port);
    }
  }
}

}  // namespace

uint16_t vlan_id_at(const Config& config, size_t offset) {
  const size_t id = config.network.first_vlan + offset;
  if (id > kLastVlan) {
    throw InputError("VLAN ids from {} would run past {}; lower network.first_vlan",
                     config.network.first_vlan, kLastVlan);
  }
  return static_cast<uint16_t>(id);
}

std::vector<Route> lay_routes(const Config& config) {
  const Fabric fabric(config);
  check_arrangement(config, fabric);
  std::vector<Path> paths;
  paths.reserve(config.switches.size());
  for (size_t home = 0; home < config.switches.size(); ++home) {
    paths.push_back(choose_path(config, fabric, home));
  }
  const bool mirroring = config.pipeline.readout == ReadoutKind::mirror;
  TrunkChooser trunks(fabric, paths, mirroring);
  std::vector<Route> routes;
  for (const Path& path : paths) {
    for (int count = 0; count < routes_per_switch(config); ++count) {
      routes.push_back({.vlan = vlan_id_at(config, routes.size()),
                        .tx_nic = path.tx_nic,
                        .rx_nic = path.rx_nic,
                        .hops = hops_along(path, fabric, trunks),
                        .home = path.home});
    }
  }
  if (mirroring) check_mirror_outputs(config, routes);
  return routes;
}

}  // namespace wiremul
