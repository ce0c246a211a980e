#pragma once

#include <vector>

#include "controller/readout/wiring.h"

namespace wiremul {

// How fast frames of one size went along one route.
struct LosslessLimit {
  uint16_t vlan;
  size_t home_switch;
  uint16_t frame_bytes;  // Before the FCS.
  double mpps;           // The best rate that was reached with every frame counted; zero if there was none.
  double lossy_mpps;     // The rate at which frames went missing; zero if none ever did.
};

// Sends bursts of each frame size to each switch, ever faster, until frames are lost or the host's or the
// configuration's limit is reached.
std::vector<LosslessLimit> sweep_rates(const Wiring& wiring);

}  // namespace wiremul
