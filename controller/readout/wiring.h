#pragma once

#include <utility>
#include <vector>

#include "controller/readout/switches.h"
#include "controller/scheduler/lanes.h"
#include "controller/topology/plan.h"

namespace wiremul {

// What probes, readouts and audits work with.
struct Wiring {
  const Config& config;
  const NetworkPlan& plan;
  Lanes& lanes;
  const Switches& switches;
  std::vector<Delivery> deliveries;  // By route, at the configured pace.
  // The longest that a frame may take to show in a switch's counters.
  Clock::duration counter_lag;

  const std::string& name_of(const Hop& hop) const { return config.switches[hop.switch_index].name; }
};

// What the probes found.
struct Calibration {
  // By route: the bytes that whoever holds its sums counts beyond a frame's length as sent. 4 for a switch
  // that counts the FCS, and -4 for an RX counter that gets frames without their tag.
  std::vector<int> byte_offsets;
  std::vector<SwitchCounters> counters;  // By switch, once the probes had been counted.
};

inline Tally as_sent(Tally counted, int byte_offset) {
  return {counted.frames, counted.bytes - counted.frames * byte_offset};
}

// In a snake, each switch takes a run of layers.
inline size_t switch_of_layer(const JobLabel& label, size_t switches) {
  return std::min<size_t>(size_t{label.layer} * switches / std::max(label.layers, 1u), switches - 1);
}

// Replaces the last reading, and says whether the new one differs.
template <class Reading>
bool take_reading(Reading& last, Reading next) {
  std::swap(last, next);
  return last != next;
}

// Reads until `is_complete` says so, or until a read that began after the lag has brought nothing new.
void read_until_settled(const Wiring& wiring, const std::function<bool()>& read_finds_change,
                        const std::function<bool()>& is_complete);

}  // namespace wiremul
