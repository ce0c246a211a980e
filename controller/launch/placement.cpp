#include "controller/launch/placement.h"

#include <fmt/format.h>
#include <hwloc.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <map>
#include <tuple>

#include "shared/base/error.h"
#include "shared/base/handle.h"

namespace wiremul {
namespace {

// Beyond these, the controller's share of each job, or a 40GbE link, is the limit.
constexpr int kMostSoftLanes = 8;
constexpr int kMostNicLanes = 4;

using CpuBitmap = Handle<hwloc_bitmap_s, hwloc_bitmap_free>;

std::set<int> members_of(hwloc_const_bitmap_t bitmap, hwloc_const_bitmap_t among) {
  std::set<int> members;
  for (int cpu = -1; (cpu = hwloc_bitmap_next(among, cpu)) >= 0;) {
    if (hwloc_bitmap_isset(bitmap, cpu)) members.insert(cpu);
  }
  return members;
}

// The kernel leaves isolated CPUs out of every process's affinity. Any other gap is the user's wish.
std::set<int> usable_cpus(const HostCpus& host) {
  const hwloc_const_cpuset_t cpuset = hwloc_topology_get_topology_cpuset(host.topology);
  std::set<int> usable = members_of(cpuset, cpuset);
  const auto is_bound = [&](int cpu) { return host.affinity.contains(cpu); };
  const auto is_default = [&](int cpu) { return is_bound(cpu) != host.isolated.contains(cpu); };
  if (!std::ranges::all_of(usable, is_default)) std::erase_if(usable, std::not_fn(is_bound));
  return usable;
}

// Hands out CPUs, best first, and the same ones again when they run out.
class CpuSupply {
 public:
  CpuSupply(const HostCpus& host, const PlacementRequest& request) {
    const std::set<int> usable = usable_cpus(host);
    const PlacementConfig& pins = request.config.placement;
    const std::vector<int>& listed = request.config.pipeline.cpus;
    require_usable("pipeline.cpus", listed, usable);
    for (const int cpu : listed.empty() ? std::vector(usable.begin(), usable.end()) : listed) {
      hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(host.topology, cpu);
      hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(host.topology, HWLOC_OBJ_CORE, thread);
      const bool far = request.numa_node && !hwloc_bitmap_isset(thread->nodeset, *request.numa_node);
      // A list is taken at its word: in its order, and each CPU as good as a core.
      cpus_.push_back(listed.empty() ? Cpu{cpu, core ? core : thread, far, host.isolated.contains(cpu)}
                                     : Cpu{cpu, thread});
    }
    if (listed.empty()) {
      // CPU 0 takes most of the system's interrupts.
      std::ranges::stable_sort(cpus_, {}, [](const Cpu& cpu) {
        return std::tuple(cpu.far, !cpu.isolated, hwloc_bitmap_isset(cpu.core->cpuset, 0));
      });
    }
    reserve("placement.controller", pins.controller, usable);
    reserve("placement.planners", pins.planners, usable);
    reserve("placement.tx_workers", pins.tx_workers, usable);
    if (request.rx_ports != 0) reserve("placement.rx_counters", pins.rx_counters, usable);
    if (request.soft_switch) reserve("placement.soft_switch", pins.soft_switch, usable);
  }

  int cores() const {
    return count_cores([](const Cpu&) { return true; });
  }
  int free_cores() const {
    return count_cores([this](const Cpu& cpu) { return !core_loads_.contains(cpu.core); });
  }
  // What to size the pipeline for: the free cores near the NIC, if there are any.
  int good_cores() const {
    const int near =
        count_cores([this](const Cpu& cpu) { return !cpu.far && !core_loads_.contains(cpu.core); });
    return near != 0 ? near : free_cores();
  }

  int take() {
    Cpu& cpu = *std::ranges::min_element(cpus_, {}, [this](const Cpu& one) {
      const auto found = core_loads_.find(one.core);
      return std::tuple(one.load, found == core_loads_.end() ? 0 : found->second);
    });
    occupy(cpu);
    return cpu.number;
  }

  // A core if one is left, or else the idle SMT siblings, or else all CPUs.
  std::vector<int> take_the_rest() {
    if (free_cores() != 0) return {take()};
    const bool any_idle = std::ranges::count(cpus_, 0, &Cpu::load) != 0;
    std::vector<int> rest;
    for (const Cpu& cpu : cpus_) {
      if (!any_idle || cpu.load == 0) rest.push_back(cpu.number);
    }
    std::ranges::sort(rest);
    return rest;
  }

 private:
  struct Cpu {
    int number;
    hwloc_obj_t core;
    bool far = false;
    bool isolated = false;
    int load = 0;
  };

  static void require_usable(std::string_view key, const std::vector<int>& cpus,
                             const std::set<int>& usable) {
    for (const int cpu : cpus) {
      if (usable.contains(cpu)) continue;
      throw InputError(
          "{} names CPU {}, but this process may use only {}; name one of those, or widen its taskset or "
          "cpuset",
          key, cpu, fmt::join(usable, ", "));
    }
  }

  void reserve(std::string_view key, const std::vector<int>& pinned, const std::set<int>& usable) {
    require_usable(key, pinned, usable);
    for (const int cpu : pinned) occupy(*std::ranges::find(cpus_, cpu, &Cpu::number));
  }

  void occupy(Cpu& cpu) {
    ++cpu.load;
    ++core_loads_[cpu.core];
  }

  template <class Predicate>
  int count_cores(Predicate counts) const {
    std::set<hwloc_obj_t> cores;
    for (const Cpu& cpu : cpus_) {
      if (counts(cpu)) cores.insert(cpu.core);
    }
    return static_cast<int>(cores.size());
  }

  std::vector<Cpu> cpus_;
  std::map<hwloc_obj_t, int> core_loads_;
};

int chosen_or(int chosen, int automatic) { return chosen != 0 ? chosen : automatic; }

std::optional<int> pin_of(const std::vector<int>& pins, int index) {
  return index < std::ssize(pins) ? std::optional(pins[index]) : std::nullopt;
}

// Passing a frame to another core costs more than all four stages' work on it, so a lane shares one.
Placement place_beside_soft_switch(CpuSupply& supply, const PlacementRequest& request) {
  const PlacementConfig& pins = request.config.placement;
  const PipelineConfig& wanted = request.config.pipeline;
  const bool frames_apart = pins.layout == CoreLayout::apart;
  const bool planner_apart = frames_apart || pins.layout == CoreLayout::planner_apart;
  const int per_lane = 1 + planner_apart + 2 * frames_apart;
  const int asked = request.rx_ports == 0 ? 0 : wanted.rx_counters;
  const int least = std::max(asked, 1);
  const int automatic =
      pins.rx_counters.empty() ? std::min(supply.good_cores() / per_lane, kMostSoftLanes) : 0;
  const int lanes = chosen_or(wanted.lanes, std::max(automatic, least));
  if (asked > lanes && !pins.rx_counters.empty()) {
    throw InputError(
        "placement.rx_counters lists {} CPUs, but a soft switch feeds one RX counter for each lane; list at "
        "most {}",
        asked, lanes);
  }
  const int counters = request.rx_ports == 0 ? 0 : std::min(chosen_or(asked, lanes), lanes);

  Placement placement;
  for (int lane = 0; lane < lanes; ++lane) {
    const auto planner = pin_of(pins.planners, lane);
    const auto tx = pin_of(pins.tx_workers, lane);
    const auto forwarder = pin_of(pins.soft_switch, lane);
    const auto rx = lane < counters ? pin_of(pins.rx_counters, lane) : std::nullopt;
    // Stages that are to share a core join whichever of them is pinned.
    std::optional<int> home = tx ? tx : forwarder ? forwarder : rx;
    if (!home && !planner_apart) home = planner;
    const auto place = [&](std::optional<int> pin, bool apart) {
      if (pin) return *pin;
      if (apart) return supply.take();
      if (!home) home = supply.take();
      return *home;
    };
    placement.tx_workers.push_back(place(tx, frames_apart));
    placement.soft_switch.push_back(place(forwarder, frames_apart));
    if (lane < counters) placement.rx_counters.push_back(place(rx, frames_apart));
    placement.planners.push_back(place(planner, planner_apart));
  }
  return placement;
}

// An RX counter serves all lanes, so it never joins one.
Placement place_beside_nics(CpuSupply& supply, const PlacementRequest& request) {
  const PlacementConfig& pins = request.config.placement;
  const PipelineConfig& wanted = request.config.pipeline;
  const int counters = request.rx_ports == 0 ? 0 : chosen_or(wanted.rx_counters, request.rx_ports);
  const int spare = supply.good_cores() - pins.controller.empty() - (pins.rx_counters.empty() ? counters : 0);
  const int per_lane = pins.layout == CoreLayout::together ? 1 : 2;
  const int lanes = chosen_or(wanted.lanes, std::clamp(spare / per_lane, 1, kMostNicLanes));

  Placement placement{.planners = pins.planners, .tx_workers = pins.tx_workers};
  if (counters != 0) placement.rx_counters = pins.rx_counters;
  const auto fill = [&](std::vector<int>& cpus, int count) {
    while (std::ssize(cpus) < count) cpus.push_back(supply.take());
  };
  fill(placement.rx_counters, counters);
  const int unpinned = lanes * (pins.planners.empty() + pins.tx_workers.empty());
  const bool together = pins.layout == CoreLayout::together ||
                        (pins.layout == CoreLayout::automatic && supply.free_cores() < unpinned);
  if (together && pins.tx_workers.empty()) placement.tx_workers = pins.planners;
  fill(placement.tx_workers, lanes);
  if (together && pins.planners.empty()) placement.planners = placement.tx_workers;
  fill(placement.planners, lanes);
  return placement;
}

}  // namespace

Placement place_stages(const HostCpus& host, const PlacementRequest& request) {
  CpuSupply supply(host, request);
  Placement placement =
      request.soft_switch ? place_beside_soft_switch(supply, request) : place_beside_nics(supply, request);
  const std::vector<int>& pinned = request.config.placement.controller;
  placement.controller = pinned.empty() ? supply.take_the_rest() : pinned;
  placement.cores = supply.cores();
  return placement;
}

Placement place_stages(const PlacementRequest& request) {
  hwloc_topology_t topology = nullptr;
  hwloc_topology_init(&topology);
  const Handle<hwloc_topology, hwloc_topology_destroy> owner(topology);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
  const CpuBitmap affinity(hwloc_bitmap_alloc());
  if (hwloc_topology_load(topology) != 0 ||
      hwloc_get_cpubind(topology, affinity.get(), HWLOC_CPUBIND_THREAD) != 0) {
    throw RunError("hwloc cannot read this machine's topology");
  }
  std::string list;
  std::ifstream("/sys/devices/system/cpu/isolated") >> list;
  const CpuBitmap isolated(hwloc_bitmap_alloc());
  hwloc_bitmap_list_sscanf(isolated.get(), list.c_str());
  const hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
  return place_stages({topology, members_of(affinity.get(), all), members_of(isolated.get(), all)}, request);
}

}  // namespace wiremul
