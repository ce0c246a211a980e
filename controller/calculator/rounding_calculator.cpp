#include "controller/calculator/rounding_calculator.h"

#include "controller/calculator/rounding.h"
#include "controller/calculator/shortlist.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

// A RealSum on its way through a job.
struct PendingSum {
  std::span<float> out;
  RoundedSum rounded;
  size_t first_result = 0;
  // The mean row's product, which centring took from every output. Its result follows the outputs'.
  std::optional<RoundedSum> mean_row;
};

std::optional<RoundedSum> round_mean_row(const JobLabel& label, const RealSum& real, const Sum& sum,
                                         const Precision& precision) {
  float unused = 0;
  RealSum mean_row{.role = Role::small, .out = {&unused, 1}};
  for (size_t k = 0; k < real.dense.size(); ++k) {
    const Addend& addend = sum.addends[k];
    if (addend.centre == nullptr) continue;
    const uint32_t columns = addend.weights.columns;
    const Matrix row{
        .data = addend.centre, .rows = 1, .columns = columns, .line_bytes = columns * sizeof(float)};
    mean_row.dense.push_back({{row}, real.dense[k].inputs});
  }
  if (mean_row.dense.empty()) return std::nullopt;
  return round_sum(label, mean_row, precision);
}

void scale_back(const PendingSum& pending, const int64_t* results) {
  const size_t outputs = pending.out.size();
  const double offset = pending.mean_row ? static_cast<double>(results[outputs]) * pending.mean_row->step : 0;
  for (size_t i = 0; i < outputs; ++i) {
    pending.out[i] = static_cast<float>(static_cast<double>(results[i]) * pending.rounded.step + offset);
  }
}

}  // namespace

void RoundingCalculator::run(const JobLabel& label, std::span<const RealSum> sums) {
  throw_if_interrupted();
  Job job{.label = label};
  Shortlist shortlist(precision_);
  std::vector<PendingSum> pending;
  std::vector<RealSum> for_host;
  size_t outputs = 0;
  for (const RealSum& real : sums) {
    if (real.out.empty()) continue;
    if (real.role == Role::small && precision_.small_sums_on_host) {
      additions_.host += products_in(real);
      for_host.push_back(real);
      continue;
    }
    additions_.network += products_in(real);
    PendingSum next{.out = real.out, .rounded = round_sum(label, real, precision_), .first_result = outputs};
    next.mean_row = round_mean_row(label, real, next.rounded.sum, precision_);
    job.sums.push_back(std::move(next.rounded.sum));
    shortlist.hold_back_small_terms(real.role, job.sums.back(), outputs);
    if (next.mean_row) job.sums.push_back(std::move(next.mean_row->sum));
    outputs += real.out.size() + (next.mean_row ? 1 : 0);
    pending.push_back(std::move(next));
  }

  if (!job.sums.empty()) {
    results_.resize(outputs);
    runner_.run(job, results_);
    shortlist.complete_best_rows(runner_, label, results_);
    for (const PendingSum& sum : pending) scale_back(sum, &results_[sum.first_result]);
  }
  if (!for_host.empty()) host_.run(label, for_host);
}

}  // namespace wiremul
