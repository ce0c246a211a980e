#include "controller/calculator/dry_run.h"

#include <algorithm>
#include <cmath>

#include "controller/calculator/rounding.h"
#include "controller/calculator/shortlist.h"
#include "shared/base/interrupt.h"
#include "shared/wire/encoding.h"
#include "shared/wire/register_frame.h"

namespace wiremul {
namespace {

// Most of the paper's factors round to zero.
constexpr double kPaperMeanTerm = 0.1;

// The share of a transformer's products that exceed this many means. Their tail is heavier than exponential.
double share_over(double means) { return std::exp(-1.3 * std::pow(means, 0.85)); }

double frames_for(EncodingKind encoding, const Addend& addend, double mean_term) {
  const double frames = frames_per_term(encoding, mean_term);
  if (encoding != EncodingKind::length || mean_term < 1) return frames;
  return frames *
         (share_over((addend.least - 0.5) / mean_term) - share_over((addend.most + 0.5) / mean_term));
}

double frame_bytes(const CounterLayout& layout, double mean_term) {
  if (layout.encoding == EncodingKind::count) return kShortestFrame;
  if (layout.encoding == EncodingKind::registers) return kRegisterFrameBytes;
  if (layout.folded) return kFoldedLengthOfZero;
  const EncodingRules rules = rules_of(layout);
  return kLengthOfZero + (mean_term <= rules.whole ? mean_term : (1 << rules.digit_bits) / 3.0);
}

Sum shape_of(const RealSum& real, const Precision& precision) {
  Sum sum{.outputs = static_cast<uint32_t>(real.out.size()),
          .mean_term = real.role == Role::small ? kSmallMeanTerm : precision.units_for(real.role)};
  if (precision.paper && is_body(real.role)) sum.mean_term = kPaperMeanTerm;
  const double threshold = precision.threshold_for(real.role);
  for (const DenseProduct& product : real.dense) {
    sum.addends.push_back({.weights = product.weights.matrix, .least = least_term(sum, threshold)});
  }
  sum.addends.insert(sum.addends.end(), real.diagonal.size(),
                     {.kind = AddendKind::diagonal, .weights = {.columns = 1}});
  sum.mean_magnitude = sum.mean_term * static_cast<double>(products_in(real)) / std::max(sum.outputs, 1u);
  return sum;
}

}  // namespace

void DryRunner::run(const Job& job, std::span<int64_t> results) {
  const bool on_switch = readout_ == ReadoutKind::counters;
  const Traffic known = on_switch ? known_(job) : Traffic{};
  estimate_.reads += static_cast<double>(known.read_rounds);
  estimate_.counters += static_cast<double>(known.counters_in_largest_reads);
  estimate_.frames += static_cast<double>(known.frames);
  estimate_.bytes += static_cast<double>(known.bytes);
  for (const Sum& sum : job.sums) {
    const CounterLayout layout = layout_for(sum.mean_magnitude, encoding_, on_switch);
    estimate_.outputs += sum.outputs;
    for (const Addend& addend : sum.addends) {
      const uint64_t terms = uint64_t{sum.outputs} * addend.weights.columns;
      const double frames = static_cast<double>(terms) * frames_for(encoding_, addend, sum.mean_term);
      estimate_.terms += terms;
      if (known.frames != 0) continue;
      estimate_.frames += frames;
      estimate_.bytes += frames * frame_bytes(layout, sum.mean_term);
    }
  }
  std::ranges::fill(results, 0);
}

void DryRunCalculator::run(const JobLabel& label, std::span<const RealSum> sums) {
  throw_if_interrupted();
  Job job{.label = label};
  Shortlist shortlist(precision_);
  size_t outputs = 0;
  for (const RealSum& real : sums) {
    std::ranges::fill(real.out, 1.0f);
    if (real.role == Role::small && precision_.small_sums_on_host) {
      additions_.host += products_in(real);
      continue;
    }
    additions_.network += products_in(real);
    job.sums.push_back(shape_of(real, precision_));
    shortlist.hold_back_small_terms(real.role, job.sums.back(), outputs);
    outputs += real.out.size();
  }
  std::vector<int64_t> results(outputs);
  runner_.run(job, results);
  shortlist.complete_best_rows(runner_, label, results);
}

}  // namespace wiremul
