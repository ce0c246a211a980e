#pragma once

#include <span>
#include <string>

#include "controller/readout/wiring.h"
#include "controller/scheduler/traffic.h"

namespace wiremul {

// Follows each route's frames from switch to switch, by the filters' counters.
class Audit {
 public:
  // Counts from `start` on.
  Audit(const Wiring& wiring, std::vector<SwitchCounters> start)
      : wiring_(wiring), start_(std::move(start)) {}

  // Reads the switches, and says on which hops frames went missing. Empty if none did.
  std::string locate_losses(std::span<const RouteTraffic> traffic);
  // After locate_losses(): throws if frames were accepted that a switch on their route never counted.
  void require_counted(std::span<const RouteTraffic> traffic) const;

 private:
  uint64_t counted_at(const Hop& hop) const;
  std::string locate_on(const Route& route, const RouteTraffic& traffic) const;

  const Wiring& wiring_;
  std::vector<SwitchCounters> start_;
  std::vector<SwitchCounters> now_;
};

}  // namespace wiremul
