#include "controller/readout/read_cost.h"

#include <algorithm>
#include <numeric>

#include "controller/readout/wiring.h"
#include "controller/scheduler/cutter.h"

namespace wiremul {
namespace {

// Of the reads that a switch offers, given by their sizes, the index of the one to start with so that
// `counters` counters are read in the least time.
size_t choose_read(std::span<const uint32_t> sizes, uint64_t counters) {
  const auto largest = std::ranges::max_element(sizes);
  if (counters > 6 * uint64_t{*largest}) return largest - sizes.begin();
  std::vector<double> least_seconds(counters + 1);
  size_t best = 0;
  for (size_t wanted = 1; wanted <= counters; ++wanted) {
    for (size_t read = 0; read < sizes.size(); ++read) {
      const double seconds =
          read_seconds(1, sizes[read]) + least_seconds[wanted - std::min<size_t>(wanted, sizes[read])];
      if (read != 0 && seconds >= least_seconds[wanted]) continue;
      least_seconds[wanted] = seconds;
      best = read;
    }
  }
  return best;
}

size_t home_of(const Route& route) { return route.hops[route.home].switch_index; }

// A switch can be asked for one filter, or for all of them.
void grant_on(const NetworkPlan& plan, size_t switch_index, uint64_t counters, uint32_t per_output,
              std::vector<uint32_t>& granted) {
  std::vector<size_t> usable;
  std::vector<uint32_t> sizes;
  for (size_t index = 0; index < plan.routes.size(); ++index) {
    const Route& route = plan.routes[index];
    if (home_of(route) != switch_index || route.counters < per_output) continue;
    usable.push_back(index);
    sizes.push_back(route.counters / per_output * per_output);
  }
  if (usable.empty())
    throw InputError("an output needs {} counters in one filter; raise network.tcam_terms", per_output);
  sizes.push_back(std::reduce(sizes.begin(), sizes.end()));
  const size_t chosen = choose_read(sizes, counters);
  for (size_t index = 0; index < usable.size(); ++index) {
    if (chosen == index || chosen == usable.size())
      granted[usable[index]] = plan.routes[usable[index]].counters;
  }
}

}  // namespace

std::vector<uint32_t> grant_banks(const Config& config, const NetworkPlan& plan, const Demand& demand) {
  const size_t switches = plan.switches.size();
  std::vector<uint32_t> granted(plan.routes.size());
  if (config.network.arrangement != Arrangement::parallel) {
    grant_on(plan, switch_of_layer(demand.label, switches), demand.counters, demand.per_output, granted);
    return granted;
  }
  for (size_t index = 0; index < switches; ++index)
    grant_on(plan, index, (demand.counters + switches - 1) / switches, demand.per_output, granted);
  return granted;
}

Traffic estimate_reads(const Config& config, const NetworkPlan& plan, const Job& job) {
  const Cutter cutter(job, config.pipeline.encoding, true);
  Traffic traffic;
  for (uint64_t left = cutter.counters_left(); left != 0; ++traffic.read_rounds) {
    const uint32_t per_output = cutter.entries().front().layout.per_output();
    const std::vector<uint32_t> granted = grant_banks(config, plan, {job.label, left, per_output});
    std::vector<uint64_t> by_switch(plan.switches.size());
    for (size_t route = 0; route < granted.size(); ++route) {
      by_switch[home_of(plan.routes[route])] += granted[route];
      left -= std::min<uint64_t>(left, granted[route] / per_output * per_output);
    }
    traffic.counters_in_largest_reads += std::ranges::max(by_switch);
  }
  return traffic;
}

}  // namespace wiremul
