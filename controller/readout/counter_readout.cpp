#include "controller/readout/counter_readout.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "controller/readout/read_cost.h"

namespace wiremul {
namespace {

constexpr int kMostSilentPasses = 4;
constexpr int kStepsInARead = 16;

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
    std::this_thread::sleep_for(head_start_);
    const auto start = Clock::now();
    std::optional<Clock::duration> first_read;
    bool heard = false;
    bool lagged = false;
    const auto read = [&] {
      const bool changed = read_banks();
      heard |= changed;
      lagged |= changed && first_read;
      if (first_read) spdlog::debug("that read was a repeat");
      if (!first_read) first_read = Clock::now() - start;
      return changed;
    };
    read_until_settled(wiring_, read, [&] {
      std::erase_if(seats_, [&](const Seat& seat) { return referee.accept(seat.slot, tallies_of(seat)); });
      return std::ranges::none_of(seats_, [&](const Seat& seat) { return lags(seat); });
    });
    if (lagged) learn_from_early_read(first_read.value_or(Clock::duration{}));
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
    label_ = demand.label;
    job_counters_ = demand.counters;
    const std::vector<uint32_t> granted = grant_banks(wiring_.config, wiring_.plan, demand);
    for (size_t route = 0; route < banks_.size(); ++route) {
      banks_[route].granted = granted[route];
      banks_[route].used = 0;
    }
  }

  // A read that comes too early is wasted whole, so once that has happened, later passes wait a little first.
  // Waiting for longer than a read takes would gain nothing.
  void learn_from_early_read(Clock::duration read_time) {
    head_start_ = std::min({head_start_ + read_time / kStepsInARead, read_time, wiring_.counter_lag});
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
    spdlog::debug("read {} counters for {}", std::ranges::max(sizes), label_.operation);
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
  JobLabel label_;
  uint64_t job_counters_ = 0;
  Clock::duration head_start_{};
  std::vector<Tally> tallies_;
  int silent_passes_ = 0;
};

}  // namespace

std::unique_ptr<Readout> make_counter_readout(const Wiring& wiring, const Calibration& calibration,
                                              Traffic& traffic) {
  return std::make_unique<CounterReadout>(wiring, calibration, traffic);
}

}  // namespace wiremul
