#include "controller/readout/counter_readout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "controller/readout/read_cost.h"

namespace wiremul {
namespace {

constexpr int kMostSilentPasses = 4;

class CounterReadout final : public Readout {
 public:
  CounterReadout(const Wiring& wiring, const Calibration& calibration, Traffic& traffic)
      : wiring_(wiring), traffic_(traffic) {
    for (size_t index = 0; index < wiring.plan.routes.size(); ++index) {
      const Route& route = wiring.plan.routes[index];
      Bank& bank = banks_.emplace_back(
          Bank{.home = &route.hops[route.home], .byte_offset = calibration.byte_offsets[index]});
      bank.now.resize(route.counters);
      while (names_.size() < route.counters) names_.push_back(output_counter_name(names_.size()));
      update(bank, calibration.counters[bank.home->switch_index]);
      bank.before = bank.now;
    }
  }

  bool counters_are_scarce() const override { return true; }

  std::optional<Seat> offer(const Demand& demand) override {
    if (seats_.empty()) plan_pass(demand);
    // The emptiest bank first, so that all switches' links are in use together.
    const auto bank =
        std::ranges::max_element(banks_, {}, [](const Bank& one) { return one.granted - one.used; });
    const uint32_t room = bank->granted - bank->used;
    if (room < demand.per_output || seats_.size() == kSlots) return std::nullopt;
    const uint32_t lanes = wiring_.lanes.count();
    const uint32_t lane_share = (std::min<uint64_t>(bank->granted, job_counters_) + lanes - 1) / lanes;
    Seat seat{.slot = static_cast<uint32_t>(seats_.size()),
              .lane = static_cast<uint32_t>(seats_.size() % lanes),
              .route = static_cast<size_t>(bank - banks_.begin()),
              .counters = std::min(std::max(lane_share, kFewestCountersInSeat), room)};
    seat.delivery = wiring_.deliveries[seat.route];
    seat.delivery.first_address = kFilterCounterBase + bank->used;
    return seat;
  }

  void occupy(const Seat& seat) override {
    banks_[seat.route].used += seat.counters;
    seats_.push_back(seat);
  }

  void collect(Referee& referee) override {
    wiring_.lanes.wait_until([&] {
      return std::ranges::all_of(seats_, [&](const Seat& seat) { return wiring_.lanes.settled(seat.slot); });
    });
    bool heard = false;
    const auto read = [&] {
      const bool changed = read_banks();
      heard |= changed;
      return changed;
    };
    read_until_settled(wiring_, read, [&] {
      std::erase_if(seats_, [&](const Seat& seat) { return referee.accept(seat.slot, tallies_of(seat)); });
      return std::ranges::none_of(seats_, [&](const Seat& seat) { return lags(seat); });
    });
    silent_passes_ = heard || seats_.empty() ? 0 : silent_passes_ + 1;
    for (const Seat& seat : std::exchange(seats_, {})) referee.reject(seat.slot);
    if (silent_passes_ == kMostSilentPasses) {
      throw FramesLost("the link is down: no counter moved in {} passes", kMostSilentPasses);
    }
    for (Bank& bank : banks_) bank.before = bank.now;
  }

 private:
  static constexpr uint32_t kFewestCountersInSeat = 64;

  // The counters of one route's filter. They are never cleared: a pass takes differences.
  struct Bank {
    const Hop* home;
    int byte_offset;
    std::vector<Tally> before;
    std::vector<Tally> now;
    uint32_t granted = 0;  // To this pass.
    uint32_t used = 0;
  };

  void plan_pass(const Demand& demand) {
    const size_t switches = wiring_.switches.size();
    const bool parallel = wiring_.config.network.arrangement == Arrangement::parallel;
    job_counters_ = demand.counters;
    for (Bank& bank : banks_) bank.granted = bank.used = 0;
    for (size_t index = 0; index < switches; ++index) {
      if (parallel) grant(index, (demand.counters + switches - 1) / switches, demand.per_output);
      if (!parallel && index == switch_of_layer(demand.label, switches))
        grant(index, demand.counters, demand.per_output);
    }
  }

  // A switch can be asked for one filter, or for all of them.
  void grant(size_t switch_index, uint64_t counters, uint32_t per_output) {
    std::vector<Bank*> usable;
    std::vector<uint32_t> sizes;
    for (Bank& bank : banks_) {
      if (bank.home->switch_index != switch_index || bank.now.size() < per_output) continue;
      usable.push_back(&bank);
      sizes.push_back(bank.now.size() / per_output * per_output);
    }
    if (usable.empty())
      throw InputError("an output needs {} counters in one filter; raise network.tcam_terms", per_output);
    sizes.push_back(std::reduce(sizes.begin(), sizes.end()));
    const size_t chosen = choose_read(sizes, counters);
    for (size_t index = 0; index < usable.size(); ++index) {
      if (chosen == index || chosen == usable.size()) usable[index]->granted = usable[index]->now.size();
    }
  }

  bool update(Bank& bank, const SwitchCounters& counters) const {
    bool changed = false;
    for (size_t index = 0; index < bank.now.size(); ++index) {
      const Tally tally = counter_in(counters, bank.home->filter, names_[index]);
      changed |= std::exchange(bank.now[index], tally) != tally;
    }
    return changed;
  }

  // Reads the banks that have a part still open, and says whether any counter moved.
  bool read_banks() {
    std::vector<size_t> sizes(wiring_.switches.size());
    std::atomic<bool> changed = false;
    wiring_.switches.for_each([&](size_t index, ManagedSwitch& one) {
      std::vector<Bank*> open;
      for (const Seat& seat : seats_) {
        Bank* bank = &banks_[seat.route];
        if (bank->home->switch_index == index && std::ranges::count(open, bank) == 0) open.push_back(bank);
      }
      if (open.empty()) return;
      const std::string& filter = open.front()->home->filter;
      const SwitchCounters counters =
          open.size() == 1 ? SwitchCounters{{filter, one.counters(filter)}} : one.counters();
      for (const auto& [name, of_filter] : counters) sizes[index] += of_filter.size();
      for (Bank* bank : open) {
        if (update(*bank, counters)) changed = true;
      }
    });
    ++traffic_.read_rounds;
    traffic_.counters_in_largest_reads += std::ranges::max(sizes);
    return changed;
  }

  std::span<const Tally> tallies_of(const Seat& seat) {
    const Bank& bank = banks_[seat.route];
    const uint32_t first = seat.delivery.first_address - kFilterCounterBase;
    tallies_.resize(seat.counters);
    for (uint32_t index = 0; index < seat.counters; ++index) {
      tallies_[index] = as_sent(bank.now[first + index] - bank.before[first + index], bank.byte_offset);
    }
    return tallies_;
  }

  // Another read can bring missing frames, but cannot take away wrong ones.
  bool lags(const Seat& seat) {
    Tally total;
    for (const Tally& tally : tallies_of(seat)) total += tally;
    return total.frames < wiring_.lanes.slot(seat.slot).planned.frames;
  }

  const Wiring& wiring_;
  Traffic& traffic_;
  std::vector<Bank> banks_;  // By route.
  std::vector<std::string> names_;
  std::vector<Seat> seats_;  // Of this pass, and not yet accepted.
  uint64_t job_counters_ = 0;
  std::vector<Tally> tallies_;
  int silent_passes_ = 0;
};

}  // namespace

std::unique_ptr<Readout> make_counter_readout(const Wiring& wiring, const Calibration& calibration,
                                              Traffic& traffic) {
  return std::make_unique<CounterReadout>(wiring, calibration, traffic);
}

}  // namespace wiremul
