#include "controller/cli/scores.h"

#include <algorithm>
#include <cmath>

namespace wiremul {

void Scores::add(std::span<const float> logits, std::span<const float> reference,
                 std::optional<int32_t> next) {
  const auto best = std::ranges::max_element(logits);
  const auto reference_best = std::ranges::max_element(reference);
  double total = 0;
  double reference_total = 0;
  double weighted_gap = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    const double ours = double{logits[i]} - *best;
    const double theirs = double{reference[i]} - *reference_best;
    const double weight = std::exp(theirs);
    total += std::exp(ours);
    reference_total += weight;
    weighted_gap += weight * (theirs - ours);
  }

  positions_ += 1;
  agreements_ += best - logits.begin() == reference_best - reference.begin() ? 1 : 0;
  divergence_ += weighted_gap / reference_total + std::log(total / reference_total);
  if (!next) return;
  scored_ += 1;
  surprise_ += std::log(total) + *best - logits[*next];
  reference_surprise_ += std::log(reference_total) + *reference_best - reference[*next];
}

double Scores::perplexity() const { return std::exp(surprise_ / scored_); }

double Scores::reference_perplexity() const { return std::exp(reference_surprise_ / scored_); }

}  // namespace wiremul
