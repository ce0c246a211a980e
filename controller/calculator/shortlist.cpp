#include "controller/calculator/shortlist.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "controller/calculator/rounding.h"

namespace wiremul {
namespace {

// In ascending order. Of equal rows the first wins, so the choice is the same in any standard library.
std::vector<uint32_t> best_rows(std::span<const int64_t> estimates, uint32_t count) {
  std::vector<uint32_t> rows(estimates.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::nth_element(rows.begin(), rows.begin() + count, rows.end(), [&](uint32_t a, uint32_t b) {
    return estimates[a] != estimates[b] ? estimates[a] > estimates[b] : a < b;
  });
  rows.resize(count);
  std::ranges::sort(rows);
  return rows;
}

void merge_passes(std::span<int64_t> logits, std::span<const uint32_t> rows, std::span<int64_t> rest) {
  for (size_t k = 0; k < rows.size(); ++k) rest[k] += logits[rows[k]];
  std::vector<int64_t> ranked(rest.begin(), rest.end());
  const auto last_trusted = ranked.begin() + static_cast<ptrdiff_t>((ranked.size() - 1) / 8);
  std::nth_element(ranked.begin(), last_trusted, ranked.end(), std::greater());
  for (int64_t& logit : logits) logit = std::min(logit, *last_trusted - 1);
  for (size_t k = 0; k < rows.size(); ++k) logits[rows[k]] = rest[k];
}

}  // namespace

void Shortlist::hold_back_small_terms(Sum& head, size_t first_result) {
  const int32_t cut = least_term(head, precision_.shortlist_threshold);
  if (!precision_.shortlist || head.outputs <= precision_.shortlist_rows || cut == 1) return;

  Sum small_terms{.outputs = precision_.shortlist_rows, .mean_term = cut / 2.0, .mean_magnitude = 0};
  for (Addend& addend : head.addends) {
    if (addend.kind != AddendKind::dense || addend.weights.order != Order::row_major) continue;
    small_terms.addends.push_back(addend);
    small_terms.addends.back().most = cut - 1;
    small_terms.mean_magnitude += small_terms.mean_term * addend.weights.columns;
    addend.least = cut;
  }
  if (!small_terms.addends.empty()) heads_.push_back({std::move(small_terms), first_result, head.outputs});
}

void Shortlist::complete_best_rows(JobRunner& runner, const JobLabel& label, std::span<int64_t> results) {
  if (heads_.empty()) return;
  const uint32_t kept = precision_.shortlist_rows;
  const auto logits_of = [&](const Head& head) { return results.subspan(head.first_result, head.rows); };

  Job job{.label = label};
  std::vector<std::vector<uint32_t>> rows(heads_.size());
  for (size_t h = 0; h < heads_.size(); ++h) {
    rows[h] = best_rows(logits_of(heads_[h]), kept);
    job.sums.push_back(heads_[h].small_terms);
    job.sums.back().rows = rows[h];
  }
  std::vector<int64_t> rest(heads_.size() * kept);
  runner.run(job, rest);
  for (size_t h = 0; h < heads_.size(); ++h) {
    merge_passes(logits_of(heads_[h]), rows[h], std::span(rest).subspan(h * kept, kept));
  }
}

}  // namespace wiremul
