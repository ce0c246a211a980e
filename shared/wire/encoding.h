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
// Where counters are scarce, `length` folds both signs into one. `register` has one register.
struct CounterLayout {
  EncodingKind encoding = EncodingKind::length;
  uint8_t digits = 1;
  bool folded = false;

  uint32_t per_output() const { return digits * (folded || encoding == EncodingKind::registers ? 1u : 2u); }
};

// A magnitude up to `whole` travels undivided, on digit 0. A larger one is cut into digits of
// `digit_bits`, and the layout's last digit takes all that is left. A frame carries at most `per_frame`.
struct EncodingRules {
  uint32_t whole;
  uint32_t per_frame;
  int digit_bits;
  uint8_t most_digits;  // Enough for any term.
};
EncodingRules rules_of(const CounterLayout& layout);

// For outputs whose terms' magnitudes come to about `mean_magnitude` together.
CounterLayout layout_for(double mean_magnitude, EncodingKind encoding, bool counters_are_scarce);

// A `length` frame is this long, plus the value that it carries. With its tag stripped, the shortest is
// still 60 bytes, so nothing pads it.
inline constexpr uint32_t kLengthOfZero = 63;
// A folded counter's frames carry -255 to 255, so that they average about 320 bytes.
inline constexpr uint32_t kFoldedLengthOfZero = 64 + 255;

// For `count` and `length`: appends the frames of one term for the output whose counters start at
// `first_counter`.
void encode_term(const CounterLayout& layout, uint32_t first_counter, int32_t term,
                 std::vector<Descriptor>& frames);

// One output from its counters, whose bytes are those of the frames as they were sent.
// A register is given as a tally's bytes.
int64_t decode_output(const CounterLayout& layout, std::span<const Tally> counters);

// How many frames a term of about this magnitude takes, given all the digits that it needs.
double frames_per_term(EncodingKind encoding, double mean_term);

}  // namespace wiremul
