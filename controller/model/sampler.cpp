#include "controller/model/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "controller/model/lookups.h"
#include "controller/model/ranking.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

int32_t best_token(std::span<const float> logits) {
  const auto best = std::max_element(logits.begin(), logits.end());
  if (best == logits.end() || !std::isfinite(*best) ||
      std::any_of(logits.begin(), logits.end(), [](float logit) { return std::isnan(logit); })) {
    throw InputError("the logits hold NaN or Inf; the weights are damaged, so fetch the model again");
  }
  return static_cast<int32_t>(best - logits.begin());
}

std::vector<uint32_t> candidates_of(std::span<const float> logits, const SamplerOptions& options) {
  if (options.top_k != 0) return largest_first(logits, options.top_k);
  if (options.top_p < 1) return largest_first(logits, logits.size());
  std::vector<uint32_t> all(logits.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

Sampler::Sampler(const SamplerOptions& options) : options_(options), random_(options.seed) {
  if (!std::isfinite(options.temperature) || options.temperature < 0) {
    throw InputError("a temperature of {} has no meaning; give 0 for greedy, or more", options.temperature);
  }
  if (!(options.top_p > 0 && options.top_p <= 1)) {
    throw InputError("a top-p of {} has no meaning; give more than 0 and at most 1", options.top_p);
  }
}

int32_t Sampler::pick(std::span<const float> logits) {
  const int32_t best = best_token(logits);
  if (options_.temperature == 0) return best;

  const std::vector<uint32_t> candidates = candidates_of(logits, options_);
  std::vector<float> weights;
  weights.reserve(candidates.size());
  for (const uint32_t token : candidates) {
    const double exponent = (double{logits[token]} - logits[best]) / options_.temperature;
    weights.push_back(static_cast<float>(std::max<double>(exponent, std::numeric_limits<float>::lowest())));
  }
  exponentiate(weights, Lookup::exact);
  std::vector<double> cumulative(weights.begin(), weights.end());
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());

  const auto last =
      std::lower_bound(cumulative.begin(), cumulative.end(), options_.top_p * cumulative.back());
  // The standard fixes the engine's bits, but not what its distributions make of them.
  const double uniform = static_cast<double>(random_() >> 11) * 0x1p-53;
  const auto chosen = std::upper_bound(cumulative.begin(), last, uniform * *last);
  return static_cast<int32_t>(candidates[chosen - cumulative.begin()]);
}

}  // namespace wiremul
