#include "controller/launch/placement.h"

#include <hwloc.h>

#include <algorithm>
#include <tuple>

#include "shared/base/error.h"
#include "shared/base/handle.h"

namespace wiremul {
namespace {

// Beyond these, the controller's share of each job, or a 40GbE link, is the limit.
constexpr int kMostSoftLanes = 8;
constexpr int kMostNicLanes = 4;

struct Cpus {
  std::vector<int> best_first;
  int good = 0;  // How many of them are near the NIC, on cores of their own.
};

Cpus rank_cpus(hwloc_topology_t machine, const PlacementRequest& request) {
  if (!request.pipeline.cpus.empty()) {
    for (const int cpu : request.pipeline.cpus) {
      if (hwloc_get_pu_obj_by_os_index(machine, cpu)) continue;
      throw InputError("pipeline.cpus names CPU {}, which this process may not use; see taskset -p $$", cpu);
    }
    return {request.pipeline.cpus, static_cast<int>(request.pipeline.cpus.size())};
  }
  std::vector<std::tuple<bool, bool, int>> ranked;  // SMT sibling, far, CPU.
  for (hwloc_obj_t cpu = nullptr; (cpu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, cpu));) {
    const bool sibling = cpu->parent->type == HWLOC_OBJ_CORE && cpu->sibling_rank != 0;
    const bool far = request.numa_node && !hwloc_bitmap_isset(cpu->nodeset, *request.numa_node);
    ranked.emplace_back(sibling, far, cpu->os_index);
  }
  std::ranges::sort(ranked);
  Cpus cpus;
  for (const auto& [sibling, far, cpu] : ranked) {
    cpus.best_first.push_back(cpu);
    cpus.good += !sibling && !far;
  }
  cpus.good = std::max(cpus.good, 1);
  return cpus;
}

}  // namespace

Placement place_stages(hwloc_topology* machine, const PlacementRequest& request) {
  const Cpus cpus = rank_cpus(machine, request);
  const PipelineConfig& wanted = request.pipeline;
  const auto or_else = [](int chosen, int automatic) { return chosen != 0 ? chosen : automatic; };
  size_t taken = 0;
  const auto next_cpu = [&] { return cpus.best_first[taken++ % cpus.best_first.size()]; };
  Placement placement;
  if (request.soft_switch) {
    // Passing a frame to another core costs more than all four stages' work on it, so a lane shares one.
    const int lanes = or_else(wanted.lanes, std::min(cpus.good, kMostSoftLanes));
    for (int lane = 0; lane < lanes; ++lane) placement.planners.push_back(next_cpu());
    placement.tx_workers = placement.rx_counters = placement.planners;
    placement.rx_counters.resize(request.rx_ports == 0 ? 0
                                                       : std::min(or_else(wanted.rx_counters, lanes), lanes));
  } else {
    const int counters = request.rx_ports == 0 ? 0 : or_else(wanted.rx_counters, request.rx_ports);
    const int lanes = or_else(wanted.lanes, std::clamp((cpus.good - 1 - counters) / 2, 1, kMostNicLanes));
    for (int counter = 0; counter < counters; ++counter) placement.rx_counters.push_back(next_cpu());
    const bool cores_suffice = counters + 2 * lanes <= std::ssize(cpus.best_first);
    for (int lane = 0; lane < lanes; ++lane) {
      placement.tx_workers.push_back(next_cpu());
      placement.planners.push_back(cores_suffice ? next_cpu() : placement.tx_workers.back());
    }
  }
  placement.controller = taken < cpus.best_first.size() ? std::vector{next_cpu()} : cpus.best_first;
  return placement;
}

Placement place_stages(const PlacementRequest& request) {
  hwloc_topology_t machine = nullptr;
  hwloc_topology_init(&machine);
  const Handle<hwloc_topology, hwloc_topology_destroy> owner(machine);
  // CPUs that are named may be isolated ones, which no process is bound to unasked.
  if (request.pipeline.cpus.empty()) {
    hwloc_topology_set_flags(machine,
                             HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  }
  if (hwloc_topology_load(machine) != 0) throw RunError("hwloc cannot read this machine's topology");
  return place_stages(machine, request);
}

}  // namespace wiremul
