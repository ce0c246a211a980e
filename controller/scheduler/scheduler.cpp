#include "controller/scheduler/scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "shared/wire/register_frame.h"

namespace wiremul {
namespace {

constexpr int kMostFailures = 24;
// Below this, handing a part to another lane costs more than it saves.
constexpr double kSmallestFairShare = 4096;
constexpr double kSmallestPayloadShare = 64;
constexpr double kPayloadsInPart = 4096;
// With scarce counters every pass costs a read, so a pass must not run out of slots.
constexpr double kScarcePartFactor = 16;
constexpr double kSmallestScale = 1.0 / 4096;
constexpr double kGrowth = 1.25;
// One failure says little about the rate. From three in a row on, a lane slows to 15 Mpps and less.
constexpr double kScaleThatSlows = 1.0 / 8;
constexpr double kNsPerFrameAtFullScale = 8;

}  // namespace

Scheduler::Scheduler(Lanes& lanes, Readout& readout, const PipelineConfig& config, size_t routes)
    : lanes_(lanes), readout_(readout), config_(config), route_traffic_(routes) {}

void Scheduler::run(const Job& job, std::span<int64_t> results) {
  if (in_flight_.any()) throw RunError("the pipeline failed in an earlier job; start it again");
  std::ranges::fill(results, 0);
  results_ = results;
  Cutter& cutter = cutter_.emplace(job, config_.encoding, readout_.counters_are_scarce());
  job_frames_ = cutter.frames_left();
  std::vector<const Sum*> sums;
  sums.reserve(job.sums.size());
  for (const Cutter::Entry& entry : cutter.entries()) sums.push_back(entry.sum);
  lanes_.memory().clear();
  shared_sums_ = lanes_.memory().place(sums);

  while (!cutter.empty() || in_flight_.any()) {
    while (!cutter.empty()) {
      const uint32_t per_output = cutter.entries()[cutter.next().sum].layout.per_output();
      const auto seat = readout_.offer({job.label, cutter.counters_left(), per_output});
      if (!seat) break;
      dispatch(*seat);
    }
    readout_.collect(*this);
  }
}

double Scheduler::part_frames(double scale) const {
  const double largest = config_.part_frames * scale;
  if (readout_.counters_are_scarce()) return largest * kScarcePartFactor;
  if (config_.encoding == EncodingKind::registers) {
    // A job is over in a moment, so it is cut as little as possible, and evenly.
    const double parts = lanes_.count() * std::ceil(job_frames_ / lanes_.count() / kPayloadsInPart);
    return std::min(largest, std::max(job_frames_ / parts, kSmallestPayloadShare));
  }
  // Parts shrink towards the end of a job, so that the lanes finish together.
  return std::min(largest, std::max(cutter_->frames_left() / (2 * lanes_.count()), kSmallestFairShare));
}

void Scheduler::dispatch(Seat seat) {
  Cutter& cutter = *cutter_;
  const double scale = std::max(std::min(scale_, std::ldexp(1.0, -cutter.next().failures)), kSmallestScale);
  const Piece piece = cutter.cut(part_frames(scale), seat.counters);
  const CounterLayout& layout = cutter.entries()[piece.sum].layout;
  seat.counters = static_cast<uint32_t>(piece.outputs) * layout.per_output();
  if (scale <= kScaleThatSlows) {
    seat.delivery.ns_per_frame = std::max<float>(seat.delivery.ns_per_frame, kNsPerFrameAtFullScale / scale);
  }
  flights_[seat.slot] = {piece, seat, scale, 0};
  in_flight_.set(seat.slot);
  readout_.occupy(seat);
  const uint32_t registers =
      layout.encoding == EncodingKind::registers ? kFirstOutputRegister + seat.counters : 0;
  lanes_.post(seat.slot, seat.lane,
              {.sums = {shared_sums_.region, shared_sums_.offset + piece.sum * sizeof(SharedSum)},
               .first_output = piece.first_output,
               .outputs = static_cast<uint32_t>(piece.outputs),
               .columns = piece.columns,
               .layout = layout,
               .read_registers = registers,
               .delivery = seat.delivery},
              std::max(seat.counters, registers));
}

bool Scheduler::accept(uint32_t slot_index, std::span<const Tally> tallies) {
  const Slot& slot = lanes_.slot(slot_index);
  Flight& flight = flights_[slot_index];
  const CounterLayout& layout = slot.part.layout;
  const uint32_t epoch = slot.epoch;
  flight.frames_counted = 0;
  for (const Tally& tally : tallies) flight.frames_counted += tally.frames;
  uint64_t checksum = 0;
  decoded_.resize(slot.part.outputs);
  for (uint32_t output = 0; output < decoded_.size(); ++output) {
    decoded_[output] =
        decode_output(layout, tallies.subspan(output * layout.per_output(), layout.per_output()));
    checksum += static_cast<uint64_t>(decoded_[output]) * checksum_weight(epoch, output);
  }
  if (config_.integrity &&
      (flight.frames_counted != slot.planned.frames || checksum != slot.planned.checksum)) {
    return false;
  }

  size_t done = 0;
  cutter_->for_each_sum(flight.piece, [&](const Cutter::Entry& entry, uint32_t first, uint32_t outputs) {
    for (uint32_t output = 0; output < outputs; ++output)
      results_[entry.first_result + first + output] += decoded_[done + output];
    if (observer_) {
      observer_({.first_output = entry.first_result + first,
                 .outputs = outputs,
                 .terms = static_cast<uint64_t>(entry.terms * outputs / flight.piece.columns.count),
                 .first_address =
                     static_cast<uint32_t>(flight.seat.delivery.first_address + done * layout.per_output()),
                 .layout = layout,
                 .tallies = tallies.subspan(done * layout.per_output(), outputs * layout.per_output())});
    }
    done += outputs;
    return true;
  });
  scale_ = std::min(scale_ * kGrowth, 1.0);
  land(slot_index, true);
  return true;
}

void Scheduler::reject(uint32_t slot) {
  Flight& flight = flights_[slot];
  const uint64_t sent = lanes_.slot(slot).planned.frames;
  const std::string outcome =
      flight.frames_counted == sent
          ? fmt::format("all {} frames were counted, but the checksum is wrong", sent)
          : fmt::format("{} frames were sent and {} counted", sent, flight.frames_counted);
  lanes_.note_lost(slot, sent - std::min(sent, flight.frames_counted));
  spdlog::debug("a part failed: {}", outcome);
  if (++flight.piece.failures == kMostFailures) {
    throw FramesLost("a part failed {} times, ever smaller and slower; the last time {}", kMostFailures,
                     outcome);
  }
  lanes_.count_resend();
  scale_ = std::min(scale_, flight.scale / 2);
  cutter_->put_back(flight.piece);
  land(slot, false);
}

std::vector<RouteTraffic> Scheduler::route_traffic() const {
  std::vector<RouteTraffic> traffic = route_traffic_;
  std::vector<Tally> tallies;
  for (uint32_t slot = 0; slot < kSlots; ++slot) {
    if (!in_flight_[slot]) continue;
    RouteTraffic& route = traffic[flights_[slot].seat.route];
    route.sent += lanes_.frames_sent(slot);
    lanes_.read_tallies(slot, tallies);
    for (const Tally& tally : tallies) route.counted += tally.frames;
  }
  return traffic;
}

void Scheduler::land(uint32_t slot, bool accepted) {
  RouteTraffic& traffic = route_traffic_[flights_[slot].seat.route];
  traffic.sent += lanes_.slot(slot).planned.frames;
  traffic.counted += flights_[slot].frames_counted;
  traffic.accepted += accepted ? flights_[slot].frames_counted : 0;
  in_flight_.reset(slot);
}

}  // namespace wiremul
