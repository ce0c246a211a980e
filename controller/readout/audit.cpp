#include "controller/readout/audit.h"

#include <fmt/format.h>

#include <utility>

namespace wiremul {

uint64_t Audit::counted_at(const Hop& hop) const {
  const auto filter = now_[hop.switch_index].find(hop.filter);
  if (filter == now_[hop.switch_index].end()) return 0;
  const std::string fences = batch_counter_name(kFenceBase);
  uint64_t frames = 0;
  for (const auto& [name, tally] : filter->second) {
    const uint64_t before = counter_in(start_[hop.switch_index], hop.filter, name).frames;
    if (name != fences) frames += tally.frames - std::min(before, tally.frames);
  }
  return frames;
}

std::string Audit::locate_on(const Route& route, const RouteTraffic& traffic) const {
  std::vector<std::string> losses;
  std::string from = wiring_.config.nics[route.tx_nic].name;
  uint64_t passed = traffic.sent;
  const auto reach = [&](const std::string& place, uint64_t frames) {
    if (frames < passed)
      losses.push_back(fmt::format("{} of {} between {} and {}", passed - frames, passed, from, place));
    passed = frames;
  };
  for (const Hop& hop : route.hops) {
    if (hop.filter.empty()) continue;
    reach(wiring_.name_of(hop) + ":" + hop.in_port, counted_at(hop));
    from = wiring_.name_of(hop) + ":" + hop.out_port;
  }
  if (route.rx_nic) reach(wiring_.config.nics[*route.rx_nic].name, traffic.counted);
  return losses.empty() ? "" : fmt::format("VLAN {} lost {}", route.vlan, fmt::join(losses, ", and "));
}

std::string Audit::locate_losses(std::span<const RouteTraffic> traffic) {
  const auto& routes = wiring_.plan.routes;
  const auto read = [&] { return take_reading(now_, wiring_.switches.read_all()); };
  read_until_settled(wiring_, read, [&] {
    for (size_t index = 0; index < routes.size(); ++index) {
      const auto behind = [&](const Hop& hop) {
        return !hop.filter.empty() && counted_at(hop) < traffic[index].counted;
      };
      if (std::ranges::any_of(routes[index].hops, behind)) return false;
    }
    return true;
  });
  std::vector<std::string> losses;
  for (size_t index = 0; index < routes.size(); ++index)
    losses.push_back(locate_on(routes[index], traffic[index]));
  std::erase(losses, "");
  return fmt::format("{}", fmt::join(losses, "; "));
}

void Audit::require_counted(std::span<const RouteTraffic> traffic) const {
  for (size_t index = 0; index < traffic.size(); ++index) {
    for (const Hop& hop : wiring_.plan.routes[index].hops) {
      if (hop.filter.empty() || counted_at(hop) >= traffic[index].accepted) continue;
      throw RunError(
          "{} frames came back, but filter {} on {} counted only {}; check that nobody cleared its counters, "
          "and that no cable bypasses it",
          traffic[index].accepted, hop.filter, wiring_.name_of(hop), counted_at(hop));
    }
  }
}

}  // namespace wiremul
