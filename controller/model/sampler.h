#pragma once

#include <cstdint>
#include <random>
#include <span>

namespace wiremul {

struct SamplerOptions {
  double temperature = 0;  // Zero is greedy.
  uint32_t top_k = 0;      // Zero keeps all.
  double top_p = 1;
  uint64_t seed = 0;
};

// Applies temperature, then top-k, then top-p. A seed gives the same tokens on every platform.
class Sampler {
 public:
  explicit Sampler(const SamplerOptions& options);

  // Of equal logits the lowest id ranks first. Minus infinity rules a token out.
  int32_t pick(std::span<const float> logits);

 private:
  SamplerOptions options_;
  std::mt19937_64 random_;
};

}  // namespace wiremul
