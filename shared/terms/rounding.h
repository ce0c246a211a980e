#pragma once

#include <algorithm>
#include <cstdint>

#include "shared/terms/addend.h"

namespace wiremul {

// Which input multiplies the weight at (line, element) of a tile.
enum class InputAxis : uint8_t { element, line };

struct StoredLines {
  const std::byte* start = nullptr;
  size_t stride = 0;
  size_t bytes = 0;  // Of each line.
};

// Fetches one line of weights bit by bit, while a loop of `steps` steps works on others.
class LineFetcher {
 public:
  LineFetcher(const StoredLines& lines, uint32_t steps)
      : lines_(lines), step_(lines.bytes / std::max(steps, 1u)) {}

  void start(uint32_t line) { next_ = reinterpret_cast<uintptr_t>(lines_.start) + line * lines_.stride; }
  void step() {
    __builtin_prefetch(reinterpret_cast<const void*>(next_), 0, 2);
    next_ += step_;
  }

 private:
  StoredLines lines_;
  size_t step_;
  uintptr_t next_ = 0;
};

struct ProductTile {
  uint32_t lines;
  uint32_t length;
  uint32_t stride;  // Of terms.
  InputAxis axis;
  const float* inputs;
  const float* centre;  // By element, or null.
  StoredLines weights;  // Floats, at any alignment.
  // To fetch meanwhile.
  StoredLines upcoming;
};

// terms = round(weights * inputs), with the addend's weight scale and window, and zeros as padding.
void round_products(const Addend& addend, const ProductTile& tile, int32_t* terms);

// The exact terms of `length` columns of one row of an integer addend, which is dense and row-major.
void multiply_integers(const Addend& addend, uint32_t row, uint32_t first, uint32_t length, int32_t* terms);

}  // namespace wiremul
