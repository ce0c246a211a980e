#include "controller/scheduler/cutter.h"

#include <algorithm>
#include <cmath>

#include "shared/wire/register_frame.h"

namespace wiremul {
namespace {

// The controller adds up an output's shares, so they stay few, and each holds many terms.
constexpr uint32_t kFewShares = 16;
constexpr uint32_t kFewestTermsInShare = 32;
constexpr double kFramesInLargeShare = 32768;

Cutter::Entry describe(const Sum& sum, size_t first_result, const CounterLayout& layout) {
  Cutter::Entry entry{.sum = &sum, .first_result = first_result, .layout = layout};
  uint32_t widest = 0;
  for (const Addend& addend : sum.addends) {
    entry.terms += addend.weights.columns;
    widest = std::max(widest, addend.weights.columns);
    entry.by_columns |= addend.kind == AddendKind::dense && addend.weights.order == Order::column_major;
  }
  const EncodingRules rules = rules_of(layout);
  const double repeats =
      layout.digits == rules.most_digits
          ? 0
          : std::ldexp(sum.mean_magnitude / rules.per_frame, (1 - layout.digits) * rules.digit_bits);
  entry.frames = std::max({entry.terms * frames_per_term(layout.encoding, std::max(sum.mean_term, 1.0)),
                           repeats, frames_per_term(layout.encoding, 1)});
  const double shares = std::clamp<double>(entry.frames / kFramesInLargeShare, kFewShares, UINT16_MAX);
  entry.narrowest_share = std::min(static_cast<uint32_t>(shares), widest / kFewestTermsInShare);
  return entry;
}

// Parts take whole payloads, or else whole SIMD vectors and cache lines of each column.
uint32_t outputs_in_unit(const Cutter::Entry& entry) {
  if (entry.layout.encoding == EncodingKind::registers) return entry.by_columns ? kWideRun : kNarrowRun;
  return entry.by_columns ? kTermPadding : 1;
}

}  // namespace

Cutter::Cutter(const Job& job, EncodingKind encoding, bool counters_are_scarce) {
  entries_.reserve(job.sums.size());
  size_t results = 0;
  for (const Sum& sum : job.sums) {
    if (sum.outputs != 0)
      entries_.push_back(
          describe(sum, results, layout_for(sum.mean_magnitude, encoding, counters_are_scarce)));
    results += sum.outputs;
  }
  std::ranges::stable_sort(entries_, {}, [](const Entry& entry) { return entry.layout.digits; });
  for (size_t index = 0; index < entries_.size(); ++index) {
    if (index == 0 || entries_[index].layout.digits != entries_[index - 1].layout.digits)
      pending_.push_back({index});
    pending_.back().outputs += entries_[index].sum->outputs;
  }
  for (const Piece& piece : pending_) account(piece, 1);
}

void Cutter::account(const Piece& piece, int sign) {
  counters_left_ += sign * piece.outputs * entries_[piece.sum].layout.per_output();
  for_each_sum(piece, [&](const Entry& entry, uint32_t, uint32_t outputs) {
    frames_left_ += sign * entry.frames * outputs / piece.columns.count;
    return true;
  });
}

Piece Cutter::take_front(uint64_t outputs) {
  Piece& rest = pending_.front();
  Piece piece = rest;
  piece.outputs = outputs;
  account(piece, -1);
  rest.outputs -= outputs;
  for (outputs += rest.first_output; rest.outputs != 0 && outputs >= entries_[rest.sum].sum->outputs;
       ++rest.sum) {
    outputs -= entries_[rest.sum].sum->outputs;
  }
  rest.first_output = static_cast<uint32_t>(outputs);
  if (rest.outputs == 0) pending_.pop_front();
  return piece;
}

void Cutter::put_back(const Piece& piece) {
  pending_.push_front(piece);
  account(piece, 1);
}

Piece Cutter::cut(double frames, uint32_t counters) {
  const Entry& first = entries_[next().sum];
  while (first.frames / next().columns.count > 2 * frames &&
         2u * next().columns.count <= first.narrowest_share) {
    Piece half = take_front(1);
    half.columns = {static_cast<uint16_t>(2 * half.columns.index + 1),
                    static_cast<uint16_t>(2 * half.columns.count)};
    put_back(half);
    --half.columns.index;
    put_back(half);
  }

  const uint64_t room = counters / first.layout.per_output();
  uint64_t outputs = 0;
  for_each_sum(next(), [&](const Entry& entry, uint32_t, uint32_t available) {
    const double each = entry.frames / next().columns.count;
    auto wanted = static_cast<uint64_t>(std::ceil(frames / each));
    if (const uint64_t unit = outputs_in_unit(entry); wanted > unit / 2)
      wanted = (wanted + unit - 1) / unit * unit;
    const uint64_t taken = std::min<uint64_t>({wanted, available, room - outputs});
    outputs += taken;
    frames -= taken * each;
    return frames > 0 && outputs < room;
  });
  return take_front(outputs);
}

}  // namespace wiremul
