#pragma once

#include <string>

#include "controller/readout/wiring.h"

namespace wiremul {

// Probe frames that were not counted as they should have been.
struct Miss {
  size_t route;
  size_t place;  // The first hop with a wrong count, or the number of hops for the RX counter.
  std::string counter;
  uint64_t sent;
  uint64_t counted;
  bool only_longest;  // All shorter probes on this route arrived.
};

// The likely cause and its cure. It asks the switch about its ports.
std::string diagnose(const Wiring& wiring, const Miss& miss);

}  // namespace wiremul
