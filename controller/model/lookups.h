#pragma once

#include <span>

namespace wiremul {

// The host's functions of one value, in place. Unlike libm's, they give the same bits on every CPU.

enum class Lookup {
  exact,
  table,  // The paper's 64 bins: steps of 1/4 from -8 for activations, and down from 0 for exp.
};

// exp(value - largest), so at least one result is 1 and none is larger.
void exponentiate(std::span<float> values, Lookup lookup);
// The tanh form, which GPT-2 was trained with.
void gelu(std::span<float> values, Lookup lookup);
// value * sigmoid(slope * value): SiLU at slope 1.
void swish(std::span<float> values, float slope, Lookup lookup);

bool all_finite(std::span<const float> values);

}  // namespace wiremul
