#pragma once

#include <memory>

#include "controller/readout/wiring.h"
#include "controller/scheduler/readout.h"

namespace wiremul {

// `forward` and `mirror`: the switch delivers the frames, and the RX counters tally them. With the register
// encoding it delivers its registers instead.
std::unique_ptr<Readout> make_receiver_readout(const Wiring& wiring, const Calibration& calibration);

}  // namespace wiremul
