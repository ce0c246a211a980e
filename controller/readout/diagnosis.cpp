#include "controller/readout/diagnosis.h"

#include "shared/wire/frame.h"

namespace wiremul {
namespace {

// The port's state, and whether it takes in anything while a few frames are sent its way.
std::pair<PortStatus, bool> watch_port(const Wiring& wiring, size_t route, const Hop& hop) {
  ManagedSwitch& owner = *wiring.switches.at(hop.switch_index);
  const PortStatus status = owner.ports({hop.in_port}).front();
  Delivery delivery = wiring.deliveries[route];
  delivery.probe = true;
  delivery.first_address = wiring.plan.routes[route].rx_nic ? 0 : kFilterCounterBase;
  const std::vector<Descriptor> frames(8, {0, kLengthOfZero + 1});
  wiring.lanes.post_listed(kSlots - 1, delivery, frames, 0);
  bool moved = false;
  const auto read = [&] {
    return moved = owner.ports({hop.in_port}).front().input.frames >= status.input.frames + frames.size();
  };
  read_until_settled(wiring, read, [&] { return moved; });
  return {status, moved};
}

}  // namespace

std::string diagnose(const Wiring& wiring, const Miss& miss) {
  const Route& route = wiring.plan.routes[miss.route];
  const bool at_end = miss.place == route.hops.size();
  const auto port_name = [&](const Hop& hop, const std::string& port) {
    return wiring.name_of(hop) + ":" + port;
  };
  size_t last_seen = miss.place;
  while (last_seen != 0 && route.hops[last_seen - 1].filter.empty()) --last_seen;
  const std::string from = last_seen == 0
                               ? wiring.config.nics[route.tx_nic].name
                               : port_name(route.hops[last_seen - 1], route.hops[last_seen - 1].out_port);
  const std::string to = at_end ? wiring.config.nics[route.rx_nic.value_or(0)].name
                                : port_name(route.hops[miss.place], route.hops[miss.place].in_port);

  if (miss.counted > miss.sent) {
    return fmt::format(
        "{} probe frames from {} arrived as {} at {}; look for a loop, a second mirror or another "
        "sender on VLAN {}",
        miss.sent, from, miss.counted, to, route.vlan);
  }
  if (miss.only_longest && miss.counted == 0) {
    return fmt::format(
        "frames of {} bytes get lost between {} and {}, while short ones pass: the MTU is too small; "
        "raise it to {} or more, header included",
        kLongestFrame, from, to, kDefaultMtu);
  }
  if (miss.counted != 0) {
    return fmt::format("probe frames keep getting lost between {} and {}; check that cable and its ports",
                       from, to);
  }
  if (!at_end) {
    const Hop& hop = route.hops[miss.place];
    ManagedSwitch& owner = *wiring.switches.at(hop.switch_index);
    const Tally before = counter_in(owner.counters(), hop.filter, miss.counter);
    const auto [status, frames_arrive] = watch_port(wiring, miss.route, hop);
    if (!status.up) return fmt::format("the link is down at {}; check its cable to {}", to, from);
    if (counter_in(owner.counters(), hop.filter, miss.counter) != before) {
      return fmt::format("probe frames from {} reached {} only after the wait for them had ended; run again",
                         from, to);
    }
    if (frames_arrive) {
      return fmt::format(
          "probe frames reach {}, but counter {} of filter {} misses them: the TCAM is probably full, "
          "which a commit does not report; lower network.tcam_terms or remove other filters",
          to, miss.counter, hop.filter);
    }
  }
  return fmt::format(
      "no probe frame from {} arrives at {} on VLAN {}: the link is down or miscabled; check that the "
      "cables are where the configuration says",
      from, to, route.vlan);
}

}  // namespace wiremul
