// The host's SIMD loops. Each adds in a fixed order, so every SIMD target gives the same bits.
#pragma once

#include <span>

#include "controller/calculator/calculator.h"

namespace wiremul {

// With `centred`, which needs a row-major matrix, the norms are of each row less the mean row.
// A NaN or an Inf in a column leaves its `mean` not finite.
ColumnNorms take_column_norms(const Matrix& matrix, bool centred);

// The largest abs(values[i]); not finite if any value is not.
float largest_magnitude(std::span<const float> values);
// The largest abs(left[i] * right[i]).
double largest_product(std::span<const float> left, std::span<const float> right);
// The total of abs(norms[j] * inputs[j]).
double weighted_norm(std::span<const float> norms, std::span<const float> inputs);
void scale_into(std::span<const float> values, double factor, float* out);

struct FloatProduct {
  std::span<const float> inputs;
  std::span<float> out;
};

// out += matrix * inputs for each product, reading the matrix once.
void add_float_products(const Matrix& matrix, std::span<const FloatProduct> products);

}  // namespace wiremul
