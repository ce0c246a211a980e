#pragma once

#include <algorithm>
#include <cstdint>

#include "shared/terms/addend.h"

namespace wiremul {

// Lines of terms are padded with zeros to a multiple of this, the widest SIMD vector that is used.
inline constexpr uint32_t kTermPadding = 16;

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

// Weights and the inputs that multiply them.
struct ProductTile {
  const Addend* addend = nullptr;  // For its weight scale and window.
  uint32_t lines = 0;
  uint32_t length = 0;
  InputAxis axis = InputAxis::element;
  const float* inputs = nullptr;
  const float* centre = nullptr;       // By element, or null.
  const std::byte* weights = nullptr;  // Floats, at any alignment.
  size_t line_bytes = 0;

  // The rest of the tile from (line, element) on, cut to a size.
  ProductTile part(uint32_t line, uint32_t element, uint32_t most_lines, uint32_t longest) const {
    return {.addend = addend,
            .lines = std::min(lines - line, most_lines),
            .length = std::min(length - element, longest),
            .axis = axis,
            .inputs = inputs + (axis == InputAxis::line ? line : element),
            .centre = centre ? centre + element : nullptr,
            .weights = weights + line * line_bytes + element * sizeof(float),
            .line_bytes = line_bytes};
  }
};

// terms = round(weights * inputs), in lines `stride` apart that are padded with zeros.
void round_products(const ProductTile& tile, const StoredLines& to_fetch, int32_t* terms, uint32_t stride);

// The exact terms of `length` columns of one row of an integer addend, which is dense and row-major.
void multiply_integers(const Addend& addend, uint32_t row, uint32_t first, uint32_t length, int32_t* terms);

}  // namespace wiremul
