// The SIMD loops that bring a row of matmul's W into the planner's types. Each pointer is to a value for
// every column.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace wiremul {

// Stands for the exponent of zero: far below any other, even after scaling.
inline constexpr int kNoExponent = -100'000;

constexpr uint64_t magnitude_of(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

// Takes the row's magnitudes into each column's largest and total, and writes its low 32 bits.
void narrow_row(std::span<const int64_t> row, uint64_t* largest, double* totals, int32_t* out);

// Gives the exponent of the row's largest product with inputs of the given exponents, and raises each
// column's exponent to its weight's less that. Gives nothing if the row has a NaN or an Inf.
std::optional<int> take_exponents(std::span<const double> row, const int* inputs, int* columns);

// Divides each weight by two to the power of its row's and its column's exponents together.
void scale_row(std::span<const double> row, int exponent, const int* columns, float* out);

}  // namespace wiremul
