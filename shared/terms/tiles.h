// Addends to terms, a tile at a time. The planner and the host reference both form their terms here.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "shared/tensor/decode.h"
#include "shared/terms/addend.h"
#include "shared/terms/rounding.h"

namespace wiremul {

// Share `index` of `count` of every addend's columns. Diagonal addends belong to share 0.
struct ColumnShare {
  uint16_t index = 0;
  uint16_t count = 1;
};

// A block of a sum.
struct Block {
  uint32_t first_output = 0;
  uint32_t outputs = 0;
  const uint32_t* rows = nullptr;  // If set, output k is row rows[k].
  ColumnShare columns;
};

// With row_major, line k holds terms of output first_output + k.
// With column_major, every line holds one term for each output from first_output on.
struct TermTile {
  const int32_t* terms;  // Null if the rounding of `products` is left to the reader.
  uint32_t lines;
  uint32_t length;
  uint32_t stride;  // `length`, padded.
  uint32_t first_output;
  Order order;
  ProductTile products;
  // The CPU does not foresee a piece of each of many lines, so the lines below these are fetched by hand,
  // while these are rounded and encoded. This is what the reader has left to fetch.
  StoredLines upcoming;
};

// What suits a tile's reader.
struct TileStyle {
  uint32_t terms;
  uint32_t longest_line;  // A multiple of 256.
  bool rounded;
};

class TermFormer {
 public:
  // Each takes half of a 32 KB first-level cache: weights and terms, or weights alone.
  static constexpr TileStyle kRounded{.terms = 2048, .longest_line = 2048, .rounded = true};
  static constexpr TileStyle kUnrounded{.terms = 4096, .longest_line = 512, .rounded = false};
  static constexpr uint32_t kMostLines = 128;

  explicit TermFormer(const TileStyle& style = kRounded) : style_(style) {}

  void start(const Addend& addend, const Block& block);
  // The next tile of the block, valid until the next call; null after the last.
  const TermTile* next();

 private:
  struct Range {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  Tile tile_here() const;
  void form_integer_terms(const Tile& tile);
  ProductTile products_of(const Tile& tile, uint32_t first_element);
  void pick_from_columns(const Tile& tile);
  StoredLines stored_bytes(const Tile& tile) const;
  uint32_t stored_line(uint32_t line) const { return block_.rows ? block_.rows[line] : line; }

  TileStyle style_;
  Addend addend_;
  Block block_;
  // Whichever of these counts outputs indexes block_.rows, if that is set.
  Range lines_;
  Range elements_;
  BlockShape shape_{};
  uint32_t unit_ = 1;  // A tile takes whole multiples of this many elements.
  uint32_t tile_lines_ = 0;
  uint32_t tile_length_ = 0;
  uint32_t line_ = 0;
  uint32_t element_ = 0;
  TermTile tile_{};
  std::vector<float> column_;
  alignas(64) std::array<float, kUnrounded.terms> weights_{};
  alignas(64) std::array<int32_t, kUnrounded.terms> terms_{};
};

}  // namespace wiremul
