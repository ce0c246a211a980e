#pragma once

#include "controller/readout/wiring.h"

namespace wiremul {

// A commit proves little, so this sends known frames to every counting term, and along every route to its
// end. It learns the byte offsets, and throws with the likely cause if a term or a route does not work.
Calibration probe_network(const Wiring& wiring);

}  // namespace wiremul
