#include "shared/wire/encoding.h"

#include <algorithm>
#include <cmath>

#include "shared/wire/register_frame.h"

namespace wiremul {
namespace {

// A counter takes as long to read as about 40,000 frames take to send. So one digit serves, with large terms
// repeated, until an output would take more than a fraction of that.
constexpr double kFramesWorthACounter = 8192;
constexpr uint32_t kLargestLengthValue = kLongestFrame - kLengthOfZero;

uint16_t length_carrying(const CounterLayout& layout, uint32_t value, bool negative) {
  if (layout.encoding == EncodingKind::count) return kShortestFrame;
  if (!layout.folded) return kLengthOfZero + value;
  return negative ? kFoldedLengthOfZero - value : kFoldedLengthOfZero + value;
}

// Unsigned, so that counters spoilt by foreign frames wrap around and fail the checksum.
uint64_t value_counted(const CounterLayout& layout, const Tally& tally) {
  if (layout.encoding == EncodingKind::count) return tally.frames;
  return tally.bytes - tally.frames * (layout.folded ? kFoldedLengthOfZero : kLengthOfZero);
}

}  // namespace

EncodingRules rules_of(const CounterLayout& layout) {
  if (layout.encoding == EncodingKind::registers) {
    return {.whole = INT32_MAX, .per_frame = INT32_MAX, .digit_bits = 0, .most_digits = 1};
  }
  if (layout.encoding == EncodingKind::count) {
    return {.whole = 1023, .per_frame = 1, .digit_bits = 4, .most_digits = 8};
  }
  if (layout.folded) return {.whole = 255, .per_frame = 255, .digit_bits = 8, .most_digits = 4};
  return {.whole = kLargestLengthValue, .per_frame = kLargestLengthValue, .digit_bits = 10, .most_digits = 3};
}

CounterLayout layout_for(double mean_magnitude, EncodingKind encoding, bool counters_are_scarce) {
  CounterLayout layout{.encoding = encoding,
                       .folded = counters_are_scarce && encoding == EncodingKind::length};
  const EncodingRules rules = rules_of(layout);
  double repeats = mean_magnitude / rules.per_frame;
  for (; layout.digits < rules.most_digits && (!counters_are_scarce || repeats > kFramesWorthACounter);
       ++layout.digits) {
    repeats /= 1 << rules.digit_bits;
  }
  return layout;
}

void encode_term(const CounterLayout& layout, uint32_t first_counter, int32_t term,
                 std::vector<Descriptor>& frames) {
  const EncodingRules rules = rules_of(layout);
  const bool negative = term < 0;
  uint32_t rest = std::abs(term);
  const bool whole = rest <= rules.whole;
  for (uint32_t digit = 0; rest != 0; ++digit) {
    const uint32_t value = whole || digit + 1 == layout.digits ? rest : rest % (1u << rules.digit_bits);
    rest = (rest - value) >> rules.digit_bits;
    const auto counter =
        static_cast<uint16_t>(first_counter + (layout.folded ? digit : 2 * digit + negative));
    const uint32_t full_frames = value < rules.per_frame ? 0 : value / rules.per_frame;
    if (full_frames != 0) {
      frames.insert(frames.end(), full_frames, {counter, length_carrying(layout, rules.per_frame, negative)});
    }
    if (const uint32_t last = value - full_frames * rules.per_frame) {
      frames.push_back({counter, length_carrying(layout, last, negative)});
    }
  }
}

int64_t decode_output(const CounterLayout& layout, std::span<const Tally> counters) {
  if (layout.encoding == EncodingKind::registers) return static_cast<int64_t>(counters.front().bytes);
  const int digit_bits = rules_of(layout).digit_bits;
  uint64_t output = 0;
  for (uint32_t digit = 0; digit < layout.digits; ++digit) {
    const uint64_t value = layout.folded ? value_counted(layout, counters[digit])
                                         : value_counted(layout, counters[2 * digit]) -
                                               value_counted(layout, counters[2 * digit + 1]);
    output += value << (digit * digit_bits);
  }
  return static_cast<int64_t>(output);
}

double frames_per_term(EncodingKind encoding, double mean_term) {
  if (encoding == EncodingKind::registers) return 1.0 / kPayloadTerms;
  const EncodingRules rules = rules_of({.encoding = encoding});
  const bool counted = encoding == EncodingKind::count;
  if (mean_term <= rules.whole) return counted ? mean_term : std::min(mean_term, 1.0);
  const double digits = std::ceil(std::log2(mean_term) / rules.digit_bits);
  return counted ? digits * ((1 << rules.digit_bits) - 1) / 2 : digits;
}

}  // namespace wiremul
