#pragma once

#include <cstddef>
#include <cstdint>

#include "shared/tensor/matrix.h"

namespace wiremul {

// Elements [first, first + length) of lines [first_line, first_line + lines).
// For a quantised type, `first` and `length` are whole blocks.
struct Tile {
  uint32_t first_line;
  uint32_t lines;
  uint32_t first;
  uint32_t length;
};

// Writes line k of the tile to out[k * out_stride ...], and touches nothing beyond each line's length.
// The data may have any alignment. Every SIMD target gives the same bits.
void decode_tile(const Matrix& matrix, const Tile& tile, float* out, size_t out_stride);

}  // namespace wiremul
