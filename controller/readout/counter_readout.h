#pragma once

#include <memory>

#include "controller/readout/wiring.h"
#include "controller/scheduler/readout.h"
#include "controller/scheduler/traffic.h"

namespace wiremul {

// `counters`: the switches' own filter counters hold the sums. A pass fills banks of counters on each
// switch, and then reads all switches at once. The reads are counted in `traffic`.
std::unique_ptr<Readout> make_counter_readout(const Wiring& wiring, const Calibration& calibration,
                                              Traffic& traffic);

}  // namespace wiremul
