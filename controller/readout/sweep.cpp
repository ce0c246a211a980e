#include "controller/readout/sweep.h"

#include <algorithm>
#include <utility>

#include "shared/wire/frame.h"

namespace wiremul {
namespace {

constexpr std::array<uint16_t, 3> kSweptLengths{kLengthOfZero + 1, 512, kLongestFrame};
constexpr double kSlowestMpps = 0.125;
constexpr double kFastestMpps = 128;
// Long enough to overrun a QFX5100's 12 MB of buffers at 40 Gb/s.
constexpr double kBurstSeconds = 0.02;
// A burst that is this much slower than asked for was held back by the sender, and so would the next be.
constexpr double kShareThatKeepsUp = 0.5;

class RouteSweep {
 public:
  RouteSweep(const Wiring& wiring, size_t route)
      : wiring_(wiring),
        lanes_(wiring.lanes),
        route_(wiring.plan.routes[route]),
        delivery_(wiring.deliveries[route]) {
    delivery_.probe = true;
    if (wiring.config.pipeline.max_gbps == 0) delivery_.ns_per_byte = 0;
    if (!route_.rx_nic) in_filter_ = read_filter();
  }

  LosslessLimit limit_for(uint16_t length) {
    LosslessLimit limit{route_.vlan, home().switch_index, length, 0, 0};
    for (double asked = kSlowestMpps; asked <= kFastestMpps; asked *= 2) {
      const std::vector<Descriptor> of_lane(static_cast<size_t>(asked * 1e6 * kBurstSeconds / lanes_.count()),
                                            {0, length});
      const uint64_t sent = of_lane.size() * lanes_.count();
      const double reached = static_cast<double>(sent) / send(of_lane, asked) / 1e6;
      if (counted(sent) != sent) {
        limit.lossy_mpps = reached;
        break;
      }
      limit.mpps = std::max(limit.mpps, reached);
      if (reached < kShareThatKeepsUp * asked) break;
    }
    return limit;
  }

 private:
  const Hop& home() const { return route_.hops[route_.home]; }

  // Each lane sends `frames`, in the slot of its own number. Gives the seconds that it took.
  double send(std::span<const Descriptor> frames, double mpps) {
    lanes_.memory().clear();
    Part part{.listed = lanes_.memory().place(std::as_bytes(frames)),
              .listed_frames = static_cast<uint32_t>(frames.size()),
              .delivery = delivery_};
    part.delivery.ns_per_frame =
        std::max(delivery_.ns_per_frame, static_cast<float>(lanes_.count() * 1000 / mpps));
    const auto start = Clock::now();
    for (uint32_t slot = 0; slot < lanes_.count(); ++slot) {
      part.delivery.first_address = route_.rx_nic ? slot * kSlotCounters : kFilterCounterBase;
      lanes_.post(slot, slot, part, 1);
    }
    for (uint32_t slot = 0; slot < lanes_.count(); ++slot)
      lanes_.wait_until([&] { return lanes_.settled(slot); });
    return seconds_since(start);
  }

  uint64_t read_filter() const {
    return wiring_.switches.at(home().switch_index)->counters(home().filter)[output_counter_name(0)].frames;
  }

  uint64_t counted(uint64_t sent) {
    if (route_.rx_nic) {
      uint64_t frames = 0;
      std::vector<Tally> tallies;
      for (uint32_t slot = 0; slot < lanes_.count(); ++slot) {
        lanes_.read_tallies(slot, tallies);
        frames += tallies.front().frames;
      }
      return frames;
    }
    const uint64_t before = in_filter_;
    const auto read = [&] { return take_reading(in_filter_, read_filter()); };
    read_until_settled(wiring_, read, [&] { return in_filter_ - before >= sent; });
    return in_filter_ - before;
  }

  const Wiring& wiring_;
  Lanes& lanes_;
  const Route& route_;
  Delivery delivery_;
  uint64_t in_filter_ = 0;
};

}  // namespace

std::vector<LosslessLimit> sweep_rates(const Wiring& wiring) {
  std::vector<LosslessLimit> limits;
  // A switch's routes pass the same switches, so its first stands for all.
  const size_t per_switch = wiring.plan.routes.size() / wiring.switches.size();
  for (size_t route = 0; route < wiring.plan.routes.size(); route += per_switch) {
    RouteSweep sweep(wiring, route);
    for (const uint16_t length : kSweptLengths) limits.push_back(sweep.limit_for(length));
  }
  return limits;
}

}  // namespace wiremul
