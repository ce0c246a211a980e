#pragma once

#include <span>
#include <vector>

#include "shared/wire/encoding.h"

namespace wiremul {

inline std::vector<CounterLayout> all_layouts() {
  std::vector<CounterLayout> layouts;
  for (CounterLayout layout : {CounterLayout{EncodingKind::count}, CounterLayout{EncodingKind::length},
                               CounterLayout{EncodingKind::length, 1, true}}) {
    for (; layout.digits <= rules_of(layout).most_digits; ++layout.digits) layouts.push_back(layout);
  }
  return layouts;
}

inline std::vector<Tally> tallies_of(std::span<const Descriptor> frames, size_t counters) {
  std::vector<Tally> tallies(counters);
  for (const Descriptor frame : frames) tallies.at(frame.counter) += {1, frame.length};
  return tallies;
}

}  // namespace wiremul
