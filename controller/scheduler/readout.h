#pragma once

#include <optional>
#include <span>

#include "controller/scheduler/job.h"
#include "shared/contract/contract.h"

namespace wiremul {

// What is left of a job.
struct Demand {
  JobLabel label;
  uint64_t counters;
  uint32_t per_output;  // For the next output.
};

// A place for one part: a slot, a lane, a route and a range of counters.
struct Seat {
  uint32_t slot;
  uint32_t lane;
  size_t route;
  Delivery delivery;
  uint32_t counters;
};

// The scheduler, as a readout sees it. Each occupied slot ends in keep() or in reject().
class Referee {
 public:
  virtual ~Referee() = default;

  // The tallies' bytes are those of the frames as they were sent.
  virtual bool adds_up(uint32_t slot, std::span<const Tally> tallies, const Planned& planned) = 0;
  // With the tallies that have just added up.
  virtual void keep(uint32_t slot, std::span<const Tally> tallies) = 0;
  // Keeps the part if it adds up to what this host planned.
  virtual bool accept(uint32_t slot, std::span<const Tally> tallies) = 0;
  virtual void reject(uint32_t slot) = 0;
};

// How sums come back. It knows no encoding.
class Readout {
 public:
  virtual ~Readout() = default;

  // Whether counters, and not frames, are what a job costs.
  virtual bool counters_are_scarce() const = 0;
  // A seat with room for at least one output, or none until more has been collected.
  virtual std::optional<Seat> offer(const Demand& demand) = 0;
  // The seat just offered, with the counters that its part uses.
  virtual void occupy(const Seat& seat) = 0;
  // Waits until at least one seat has been freed.
  virtual void collect(Referee& referee) = 0;
};

}  // namespace wiremul
