#pragma once

#include <cstdint>
#include <span>

#include "shared/wire/encoding.h"

namespace wiremul {

// What was sent for the work, resent parts included, probes and fences not.
struct Traffic {
  uint64_t frames = 0;
  uint64_t bytes = 0;  // Without FCS, preamble and gap.
  uint64_t resends = 0;
  double seconds = 0;  // From the first job to the last.
  // With the counters readout. A round reads all switches at once and lasts as long as its largest read.
  uint64_t read_rounds = 0;
  uint64_t counters_in_largest_reads = 0;
};

// Frames of the parts that have ended.
struct RouteTraffic {
  uint64_t sent = 0;
  uint64_t counted = 0;
  uint64_t accepted = 0;
};

// One sum's outputs in a part that passed its checks.
struct AcceptedPart {
  uint64_t first_output;  // Within its job.
  uint32_t outputs;
  uint64_t terms;  // Its share of the job's products, zeros included.
  uint32_t first_address;
  CounterLayout layout;
  std::span<const Tally> tallies;  // layout.per_output() for each output.
};

}  // namespace wiremul
