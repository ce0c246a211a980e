#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "shared/tensor/matrix.h"

namespace wiremul {

inline constexpr int32_t kLargestTerm = std::numeric_limits<int32_t>::max();
inline constexpr int kLimbBits = 30;

enum class AddendKind : uint8_t {
  dense,     // Row i has the terms round(W[i,j] * x[j]) for every column j.
  diagonal,  // Row i has the one term round(w[i] * x[i]); `weights` is a single column-major column.
};

// One source of terms for a sum. Its maker guarantees finite values and abs(term) <= kLargestTerm.
template <class Address>
struct BasicAddend {
  AddendKind kind = AddendKind::dense;
  BasicMatrix<Address> weights;
  // Floats, already divided by the sum's step. With integer weights, which must be dense and row-major,
  // integers of the same type.
  Address inputs{};
  // Optional, row-major only: floats, one a column, that are subtracted from every row of weights.
  Address centre{};
  // When not zero, each weight is first replaced by round(weight * weight_scale).
  float weight_scale = 0;
  // i64 only: the term is the product's sign with bits [30 * limb, 30 * limb + 30) of its magnitude.
  uint8_t limb = 0;
  // A term whose magnitude is outside [least, most] is not sent.
  int32_t least = 1;
  int32_t most = kLargestTerm;
};

using Addend = BasicAddend<const std::byte*>;

}  // namespace wiremul
