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

void cap_estimates(std::span<int64_t> logits, std::span<const int64_t> completed) {
  std::vector<int64_t> ranked(completed.begin(), completed.end());
  const auto last_trusted = ranked.begin() + static_cast<ptrdiff_t>((ranked.size() - 1) / 8);
  std::nth_element(ranked.begin(), last_trusted, ranked.end(), std::greater());
  for (int64_t& logit : logits) logit = std::min(logit, *last_trusted - 1);
}

}  // namespace

void Shortlist::hold_back_small_terms(Role role, Sum& sum, size_t first_result) {
  const bool head = role == Role::head && precision_.shortlist;
  if (!head && role != Role::gelu_input) return;
  const int32_t cut = least_term(sum, head ? precision_.shortlist_threshold : precision_.gelu_threshold);
  const uint32_t kept = head ? precision_.shortlist_rows : (sum.outputs + 2) / 3;
  if (sum.outputs <= kept) return;

  Sum small_terms{.outputs = kept, .mean_term = cut / 2.0, .mean_magnitude = 0};
  for (Addend& addend : sum.addends) {
    if (addend.kind != AddendKind::dense || addend.least >= cut) continue;
    small_terms.addends.push_back(addend);
    small_terms.addends.back().most = cut - 1;
    small_terms.mean_magnitude += small_terms.mean_term * addend.weights.columns;
    addend.least = cut;
  }
  if (!small_terms.addends.empty())
    held_.push_back({role, std::move(small_terms), first_result, sum.outputs});
}

void Shortlist::complete_best_rows(JobRunner& runner, const JobLabel& label, std::span<int64_t> results) {
  if (held_.empty()) return;
  const auto outputs_of = [&](const HeldBack& held) { return results.subspan(held.first_result, held.rows); };

  Job job{.label = label};
  std::vector<std::vector<uint32_t>> rows(held_.size());
  size_t kept = 0;
  for (size_t index = 0; index < held_.size(); ++index) {
    Sum& sum = job.sums.emplace_back(held_[index].small_terms);
    sum.rows = rows[index] = best_rows(outputs_of(held_[index]), sum.outputs);
    kept += sum.outputs;
  }
  std::vector<int64_t> second_pass(kept);
  runner.run(job, second_pass);

  std::span<int64_t> rest = second_pass;
  for (size_t index = 0; index < held_.size(); ++index) {
    const std::span<int64_t> outputs = outputs_of(held_[index]);
    const std::span<int64_t> completed = rest.first(rows[index].size());
    for (size_t k = 0; k < completed.size(); ++k) completed[k] += outputs[rows[index][k]];
    if (held_[index].role == Role::head) cap_estimates(outputs, completed);
    for (size_t k = 0; k < completed.size(); ++k) outputs[rows[index][k]] = completed[k];
    rest = rest.subspan(completed.size());
  }
}

}  // namespace wiremul
