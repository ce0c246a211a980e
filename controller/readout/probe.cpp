#include "controller/readout/probe.h"

#include <algorithm>
#include <utility>

#include "controller/readout/diagnosis.h"
#include "shared/wire/frame.h"

namespace wiremul {
namespace {

// The shortest, the next and the longest: one offset must explain all three.
constexpr std::array<uint16_t, 3> kProbeLengths{kLengthOfZero + 1, kLengthOfZero + 2, kLongestFrame};
// A lossy link gets more rounds, as long as they confirm something new.
constexpr int kMostFruitlessRounds = 3;

// Frames for one term of a route's home filter. Their numbers differ between neighbours.
struct Sample {
  size_t route;
  uint32_t address;
  std::string counter;
  uint16_t length;
  uint16_t frames;
  Tally received;
};

class Prober {
 public:
  explicit Prober(const Wiring& wiring) : wiring_(wiring), offsets_(wiring.plan.routes.size()) {
    for (size_t index = 0; index < offsets_.size(); ++index) {
      const Route& route = wiring.plan.routes[index];
      for (uint32_t term = 0; term < (route.rx_nic ? kTallyBatches : route.counters); ++term) {
        const uint32_t address = route.rx_nic ? term << 16 : kFilterCounterBase + term;
        open_.push_back({index, address,
                         route.rx_nic ? batch_counter_name(address) : output_counter_name(term),
                         kProbeLengths[term % kProbeLengths.size()], static_cast<uint16_t>(1 + term % 5)});
      }
    }
  }

  Calibration run() {
    now_ = wiring_.switches.read_all();
    const auto arrives = [this](const Sample& sample) { return !first_miss(sample); };
    for (int fruitless = 0; !open_.empty();) {
      before_ = now_;
      send_round();
      const auto read = [this] { return take_reading(now_, wiring_.switches.read_all()); };
      read_until_settled(wiring_, read, [&] { return std::ranges::all_of(open_, arrives); });
      for (const Sample& sample : open_) {
        if (arrives(sample)) learn_offset(sample);
      }
      fruitless = std::erase_if(open_, arrives) == 0 ? fruitless + 1 : 0;
      if (fruitless == kMostFruitlessRounds) give_up();
    }
    Calibration calibration{.counters = std::move(now_)};
    for (const auto& offset : offsets_) calibration.byte_offsets.push_back(offset.value_or(0));
    return calibration;
  }

 private:
  const Route& route_of(const Sample& sample) const { return wiring_.plan.routes[sample.route]; }

  Tally counted_at(const Hop& hop, const std::string& counter) const {
    return counter_in(now_[hop.switch_index], hop.filter, counter) -
           counter_in(before_[hop.switch_index], hop.filter, counter);
  }

  void send_round() {
    std::vector<Tally> tallies;
    for (Sample& sample : open_) {
      sample.received = {};
      Delivery delivery = wiring_.deliveries[sample.route];
      delivery.probe = true;
      delivery.first_address = sample.address;
      const uint32_t slot = sample.address / kSlotCounters % kSlots;
      wiring_.lanes.post_listed(slot, delivery, std::vector<Descriptor>(sample.frames, {0, sample.length}),
                                1);
      try {
        wiring_.lanes.wait_until([&] { return wiring_.lanes.settled(slot); });
      } catch (const FramesLost&) {
        // Nothing came back, not even a fence. The switches can tell how far the frames got.
        now_ = wiring_.switches.read_all();
        throw RunError("{}", diagnose(wiring_, miss_of(sample)));
      }
      wiring_.lanes.read_tallies(slot, tallies);
      sample.received = tallies.front();
    }
  }

  // The first place whose count is wrong: a hop, or after the last hop the RX counter.
  std::optional<std::pair<size_t, uint64_t>> first_miss(const Sample& sample) const {
    const Route& route = route_of(sample);
    for (size_t place = 0; place < route.hops.size(); ++place) {
      const Hop& hop = route.hops[place];
      if (hop.filter.empty()) continue;
      // On the way to a bank, one term counts for all of its counters.
      const bool in_transit = !route.rx_nic && place != route.home;
      const uint64_t frames =
          counted_at(hop, in_transit ? batch_counter_name(sample.address) : sample.counter).frames;
      if (in_transit ? frames < sample.frames : frames != sample.frames) return {{place, frames}};
    }
    if (route.rx_nic && sample.received.frames != sample.frames)
      return {{route.hops.size(), sample.received.frames}};
    return std::nullopt;
  }

  Miss miss_of(const Sample& sample) const {
    const auto [place, frames] =
        first_miss(sample).value_or(std::pair(route_of(sample).hops.size(), uint64_t{0}));
    const auto shorter_missed = [&](const Sample& other) {
      return other.route == sample.route && other.length < kLongestFrame;
    };
    return {sample.route,  place,  sample.counter,
            sample.frames, frames, std::ranges::none_of(open_, shorter_missed)};
  }

  [[noreturn]] void give_up() const { throw RunError("{}", diagnose(wiring_, miss_of(open_.front()))); }

  void learn_offset(const Sample& sample) {
    const Route& route = route_of(sample);
    const Tally tally = route.rx_nic ? sample.received : counted_at(route.hops[route.home], sample.counter);
    const auto extra = static_cast<int64_t>(tally.bytes - tally.frames * sample.length);
    std::optional<int>& offset = offsets_[sample.route];
    if (!offset) offset = extra / sample.frames;
    if (extra != int64_t{*offset} * sample.frames &&
        wiring_.config.pipeline.encoding == EncodingKind::length) {
      throw RunError(
          "on VLAN {}, {} frames of {} bytes counted as {} bytes, which is not the offset of {} that other "
          "lengths show; something pads frames, so use --encoding count",
          route.vlan, sample.frames, sample.length, tally.bytes, *offset);
    }
  }

  const Wiring& wiring_;
  std::vector<Sample> open_;
  std::vector<SwitchCounters> before_;
  std::vector<SwitchCounters> now_;
  std::vector<std::optional<int>> offsets_;
};

// Reading registers clears whatever an earlier run left in them, and shows that the switch answers.
Calibration probe_registers(const Wiring& wiring) {
  Delivery delivery = wiring.deliveries.front();
  delivery.probe = true;
  for (uint32_t slot = 0; slot < kSlots; ++slot) {
    delivery.first_address = kRegisterBase + slot * kSlotCounters;
    wiring.lanes.post(slot, 0, {.read_registers = kSlotCounters, .delivery = delivery}, 0);
    try {
      wiring.lanes.wait_until([&] { return wiring.lanes.settled(slot); });
    } catch (const FramesLost&) {
      throw RunError(
          "switch {} does not answer reads of its registers; check the cable from {}, and that the switch "
          "runs the program of docs/register.md",
          wiring.name_of(wiring.plan.routes.front().hops.front()), wiring.config.nics.front().name);
    }
  }
  return {.byte_offsets = {0}, .counters = wiring.switches.read_all()};
}

}  // namespace

Calibration probe_network(const Wiring& wiring) {
  return wiring.config.pipeline.encoding == EncodingKind::registers ? probe_registers(wiring)
                                                                    : Prober(wiring).run();
}

}  // namespace wiremul
