#include "controller/readout/held_runner.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "controller/readout/probe.h"

namespace wiremul {
namespace {

constexpr int kMostBlockFailures = 32;
// The controller adds up a row's shares, so they stay few, and each holds many inputs.
constexpr uint32_t kMostSharesOfRow = 16;
constexpr uint32_t kFewestInputsInShare = 32;
constexpr float kNsPerFrameForEachFailure = 64;

}  // namespace

HeldRunner::HeldRunner(const Wiring& wiring, const HeldWeights& weights)
    : wiring_(wiring),
      weights_(weights),
      hop_(wiring.plan.routes.front().hops.front()),
      delivery_(wiring.deliveries.front()),
      decoded_(weights.rows()) {
  Calibration calibration = probe_network(wiring);
  byte_offset_ = calibration.byte_offsets.front();
  now_ = std::move(calibration.counters[hop_.switch_index][hop_.filter]);

  HeldWeights::Pass probes{1, std::vector<int32_t>(weights.columns())};
  for (uint32_t column = 0; column < weights.columns(); ++column) probes.values[column] = 1 + column % 2;
  std::vector<int64_t> unused(weights.rows());
  delivery_.probe = true;
  run_pass(probes, unused);
  delivery_.probe = false;
  traffic_ = {};
}

void HeldRunner::multiply(std::span<const int32_t> inputs, std::span<int64_t> results) {
  std::ranges::fill(results, 0);
  for (const HeldWeights::Pass& pass : weights_.passes_for(inputs)) run_pass(pass, results);
}

void HeldRunner::run_pass(const HeldWeights::Pass& pass, std::span<int64_t> results) {
  std::deque<Block> pending{{{0, weights_.rows()}, {0, weights_.columns()}}};
  while (!pending.empty()) {
    std::vector<Block> round = take_round(pending);
    before_ = now_;
    ++rounds_;
    send(round, pass);
    const auto accept_what_is_whole = [&] {
      bool lags = false;
      std::erase_if(round, [&](const Block& block) {
        const Verdict verdict = judge(block, pass);
        lags |= verdict == Verdict::short_of_frames;
        if (verdict != Verdict::whole) return false;
        for (uint32_t row = block.rows.first; row < block.rows.end; ++row)
          results[row] += pass.scale * decoded_[row];
        return true;
      });
      return !lags;
    };
    read_until_settled(
        wiring_, [this] { return read(); }, accept_what_is_whole);
    for (const Block& block : round) put_back(block, pending);
  }
}

// Blocks that share a row share its counters, so they wait for different rounds.
std::vector<HeldRunner::Block> HeldRunner::take_round(std::deque<Block>& pending) const {
  std::vector<bool> busy(weights_.rows());
  std::vector<Block> round;
  std::erase_if(pending, [&](const Block& block) {
    // Columns are split only in single rows, so the first row tells.
    if (busy[block.rows.first]) return false;
    busy[block.rows.first] = true;
    round.push_back(block);
    return true;
  });
  return round;
}

// A source address belongs to a whole part, so each input is a part of its own.
void HeldRunner::send(std::span<const Block> round, const HeldWeights::Pass& pass) {
  Lanes& lanes = wiring_.lanes;
  const Tally sent_before = lanes.sent();
  uint32_t slots = 0;
  const auto drain = [&] {
    // One lane keeps their order.
    if (slots != 0) lanes.wait_until([&] { return lanes.settled(slots - 1); });
    lanes.memory().clear();
    slots = 0;
  };
  Delivery delivery = delivery_;
  delivery.first_address = kWeightedOutputBase;
  const int failures = std::ranges::max(round, {}, &Block::failures).failures;
  delivery.ns_per_frame =
      std::max(delivery.ns_per_frame, kNsPerFrameForEachFailure * static_cast<float>(failures));
  std::vector<Descriptor> frames;
  for (uint32_t column = 0; column < weights_.columns(); ++column) {
    const std::vector<Descriptor> of_value = weights_.frames_of(pass.values[column]);
    frames.clear();
    for (const Block& block : round) {
      if (!block.columns.holds(column)) continue;
      for (uint32_t address = block.rows.first * kWeightPlanes; address < block.rows.end * kWeightPlanes;
           ++address) {
        for (const Descriptor frame : of_value)
          frames.push_back({static_cast<uint16_t>(address), frame.length});
      }
    }
    if (frames.empty()) continue;
    delivery.source = source_of_input(column);
    lanes.post_listed(slots++, delivery, frames, 0);
    if (slots == kSlots) drain();
  }
  drain();
  const Tally sent = lanes.sent() - sent_before;
  traffic_.frames += sent.frames;
  traffic_.bytes += sent.bytes;
}

bool HeldRunner::read() {
  const bool changed = take_reading(now_, wiring_.switches.at(hop_.switch_index)->counters(hop_.filter));
  ++traffic_.read_rounds;
  traffic_.counters_in_largest_reads += now_.size();
  return changed;
}

// The host's copy of W only says what the counters should have seen. No result is taken from it.
HeldRunner::Verdict HeldRunner::judge(const Block& block, const HeldWeights::Pass& pass) {
  uint64_t frames_due = 0;
  uint64_t checksum_due = 0;
  for (uint32_t row = block.rows.first; row < block.rows.end; ++row) {
    decoded_[row] = 0;
    for (const auto [column, weight] : weights_.weights_in(row)) {
      if (!block.columns.holds(column)) continue;
      const int32_t value = pass.values[column];
      frames_due += weights_.frames_of(value).size() * std::popcount(static_cast<uint32_t>(std::abs(weight)));
      checksum_due += static_cast<uint64_t>(int64_t{weight} * value) * checksum_weight(rounds_, row);
    }
  }
  uint64_t frames = 0;
  uint64_t checksum = 0;
  for (const HeldWeights::Counter& counter : weights_.counters()) {
    if (!block.rows.holds(counter.row)) continue;
    const Tally tally = as_sent(now_[counter.name] - before_[counter.name], byte_offset_);
    const uint64_t share = static_cast<uint64_t>(weights_.value_of(tally)) * counter.scale;
    frames += tally.frames;
    checksum += share * checksum_weight(rounds_, counter.row);
    decoded_[counter.row] = static_cast<int64_t>(decoded_[counter.row] + share);
  }
  if (frames < frames_due) return Verdict::short_of_frames;
  return frames == frames_due && checksum == checksum_due ? Verdict::whole : Verdict::wrong;
}

void HeldRunner::put_back(Block block, std::deque<Block>& pending) {
  if (++block.failures == kMostBlockFailures) {
    throw RunError(
        "row {} of W failed its checks {} times, ever slower; check the cable at {}:{}{}", block.rows.first,
        kMostBlockFailures, wiring_.name_of(hop_), hop_.in_port,
        delivery_.probe ? ", and that the switch matches source addresses and has room in its TCAM" : "");
  }
  ++traffic_.resends;
  const uint32_t narrowest = std::max(kFewestInputsInShare, weights_.columns() / kMostSharesOfRow);
  if (block.rows.size() > 1) {
    for (const Range rows : block.rows.halves()) pending.push_back({rows, block.columns, block.failures});
  } else if (block.columns.size() >= 2 * narrowest) {
    for (const Range columns : block.columns.halves())
      pending.push_back({block.rows, columns, block.failures});
  } else {
    pending.push_back(block);
  }
}

}  // namespace wiremul
