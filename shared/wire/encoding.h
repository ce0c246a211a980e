// How a term travels. The planner encodes with it, and the controller decodes with it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shared/config/config.h"
#include "shared/wire/switch_config.h"

namespace wiremul {

// One frame: the counter that it goes to, counted from its part's first, and its length before the FCS.
struct Descriptor {
  uint16_t counter;
  uint16_t length;
};
static_assert(sizeof(Descriptor) == 4);

// The counters of one output: for each digit, least first, a positive and then a negative counter.
// Where counters are scarce, `length` folds both signs into one.
struct CounterLayout {
  EncodingKind encoding = EncodingKind::length;
  uint8_t digits = 1;
  bool folded = false;

  uint32_t per_output() const { return digits * (folded ? 1u : 2u); }
};

// Appends the frames of one term for the output whose counters start at `first_counter`.
void encode_term(const CounterLayout& layout, uint32_t first_counter, int32_t term,
                 std::vector<Descriptor>& frames);

// One output from its counters, whose bytes are those of the frames as they were sent.
int64_t decode_output(const CounterLayout& layout, std::span<const Tally> counters);

// How many frames a term of about this magnitude takes, given all the digits that it needs.
double frames_per_term(EncodingKind encoding, double mean_term);

}  // namespace wiremul
