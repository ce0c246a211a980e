#pragma once

#include <vector>

#include "controller/calculator/calculator.h"
#include "controller/calculator/precision.h"

namespace wiremul {

// A small sum's largest product is this many units, which is finer than float32.
inline constexpr double kSmallUnits = 1 << 29;
// What a small sum's terms are taken to be: measuring them would be doing the sum.
inline constexpr double kSmallMeanTerm = kSmallUnits / 8;

// A RealSum as integer terms. It points into the RealSum's weights and diagonal products.
struct RoundedSum {
  Sum sum;  // Its dense addends come first, in their order.
  double step = 1;
  std::vector<float> inputs;  // Divided by the step, one addend after another.
};

// Chooses the step. A NaN or an Inf among the weights or inputs is an InputError.
// A head's dense addends are centred, and the caller adds the mean row's product back.
RoundedSum round_sum(const JobLabel& label, const RealSum& real, const Precision& precision);

// The least term that is at least `means` times the sum's mean product.
int32_t least_term(const Sum& sum, double means);

// The number of products in a sum, zeros included.
uint64_t products_in(const RealSum& sum);

}  // namespace wiremul
