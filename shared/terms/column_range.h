#pragma once

#include "shared/terms/tiles.h"

namespace wiremul {

struct ColumnRange {
  uint32_t begin;
  uint32_t end;
};

// Shares nest: share i of n is exactly shares i * k to i * k + k - 1 of n * k. None splits a stored block.
inline ColumnRange columns_in(const Matrix& matrix, ColumnShare share) {
  const uint32_t unit = matrix.order == Order::row_major ? block_shape(matrix.type).elements : 1;
  const uint64_t units = matrix.columns / unit;
  // Rounding up gives a diagonal's one column to share 0.
  const auto start = [&](uint64_t index) {
    return static_cast<uint32_t>((units * index + share.count - 1) / share.count * unit);
  };
  return {start(share.index), start(share.index + 1)};
}

// Share `inner` of share `outer`.
inline ColumnShare share_within(ColumnShare outer, ColumnShare inner) {
  return {static_cast<uint16_t>(outer.index * inner.count + inner.index),
          static_cast<uint16_t>(outer.count * inner.count)};
}

}  // namespace wiremul
