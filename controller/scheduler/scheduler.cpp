#include "controller/scheduler/scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "shared/terms/column_range.h"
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
    const double parts = lanes_to_fill_ * std::ceil(job_frames_ / lanes_to_fill_ / kPayloadsInPart);
    return std::min(largest, std::max(job_frames_ / parts, kSmallestPayloadShare));
  }
  // Parts shrink towards the end of a job, so that the lanes finish together.
  return std::min(largest, std::max(cutter_->frames_left() / (2 * lanes_to_fill_), kSmallestFairShare));
}

void Scheduler::dispatch(Seat seat) {
  Cutter& cutter = *cutter_;
  const double scale = std::max(std::min(scale_, std::ldexp(1.0, -cutter.next().failures)), kSmallestScale);
  double frames = part_frames(scale);
  // However few terms a sum has, each rank sends it a whole payload, so the scale cannot shrink every part.
  const Piece& next = cutter.next();
  if (config_.encoding == EncodingKind::registers && next.failures > 1) {
    seat.counters = std::min<uint64_t>(seat.counters, (next.outputs + 1) / 2);
    // One output takes as many payloads as eight, so its columns are halved.
    if (next.outputs == 1)
      frames = std::min(frames, cutter.entries()[next.sum].frames / next.columns.count / 3);
  }
  const Piece piece = cutter.cut(frames, seat.counters);
  const CounterLayout& layout = cutter.entries()[piece.sum].layout;
  seat.counters = static_cast<uint32_t>(piece.outputs) * layout.per_output();
  if (scale <= kScaleThatSlows) {
    seat.delivery.ns_per_frame = std::max<float>(seat.delivery.ns_per_frame, kNsPerFrameAtFullScale / scale);
  }
  flights_[seat.slot] = {piece, seat, scale};
  in_flight_.set(seat.slot);
  readout_.occupy(seat);
  const uint32_t registers =
      layout.encoding == EncodingKind::registers ? kFirstOutputRegister + seat.counters : 0;
  lanes_.post(seat.slot, seat.lane,
              {.sums = {shared_sums_.region, shared_sums_.offset + piece.sum * sizeof(SharedSum)},
               .first_output = piece.first_output,
               .outputs = static_cast<uint32_t>(piece.outputs),
               .columns = share_within(rank_columns_, piece.columns),
               .layout = layout,
               // A rank's one read only proves that the switch has taken the frames before it.
               .read_registers = rank_columns_.count == 1 ? registers : 1,
               .delivery = seat.delivery},
              std::max(seat.counters, registers));
  flights_[seat.slot].epoch = lanes_.slot(seat.slot).epoch;
}

bool Scheduler::accept(uint32_t slot, std::span<const Tally> tallies) {
  if (!adds_up(slot, tallies, lanes_.slot(slot).planned)) return false;
  keep(slot, tallies);
  return true;
}

bool Scheduler::adds_up(uint32_t slot, std::span<const Tally> tallies, const Planned& planned) {
  Flight& flight = flights_[slot];
  const CounterLayout& layout = cutter_->entries()[flight.piece.sum].layout;
  const uint32_t epoch = flight.epoch;
  std::vector<int64_t>& decoded = decoded_[slot];
  flight.frames_planned = planned.frames;
  flight.frames_counted = 0;
  for (const Tally& tally : tallies) flight.frames_counted += tally.frames;
  uint64_t checksum = 0;
  decoded.resize(flight.piece.outputs);
  for (uint32_t output = 0; output < decoded.size(); ++output) {
    decoded[output] =
        decode_output(layout, tallies.subspan(output * layout.per_output(), layout.per_output()));
    checksum += static_cast<uint64_t>(decoded[output]) * checksum_weight(epoch, output);
  }
  return !config_.integrity || (flight.frames_counted == planned.frames && checksum == planned.checksum);
}

void Scheduler::keep(uint32_t slot, std::span<const Tally> tallies) {
  const Flight& flight = flights_[slot];
  const CounterLayout& layout = cutter_->entries()[flight.piece.sum].layout;
  const std::vector<int64_t>& decoded = decoded_[slot];
  size_t done = 0;
  cutter_->for_each_sum(flight.piece, [&](const Cutter::Entry& entry, uint32_t first, uint32_t outputs) {
    for (uint32_t output = 0; output < outputs; ++output)
      results_[entry.first_result + first + output] += decoded[done + output];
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
  land(slot, true);
}

void Scheduler::reject(uint32_t slot) {
  Flight& flight = flights_[slot];
  const uint64_t sent = flight.frames_planned;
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
  traffic.sent += flights_[slot].frames_planned;
  traffic.counted += flights_[slot].frames_counted;
  traffic.accepted += accepted ? flights_[slot].frames_counted : 0;
  in_flight_.reset(slot);
}

}  // namespace wiremul
