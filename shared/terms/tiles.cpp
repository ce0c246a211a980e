#include "shared/terms/tiles.h"

#include <algorithm>

#include "shared/terms/rounding.h"

namespace wiremul {
namespace {

constexpr uint32_t kCacheLine = 64;

// For powers of two.
constexpr uint32_t round_down(uint32_t value, uint32_t unit) { return value & ~(unit - 1); }
constexpr uint32_t round_up(uint32_t value, uint32_t unit) { return round_down(value + unit - 1, unit); }

}  // namespace

void TermFormer::start(const Addend& addend, const Block& block) {
  addend_ = addend;
  block_ = block;
  shape_ = block_shape(addend.weights.type);
  const bool by_rows = addend.weights.order == Order::row_major;
  const uint32_t unit = by_rows ? shape_.elements : 1;
  const auto share_start = [&](uint64_t index) {
    // Rounding up gives a diagonal's one column to share 0.
    const uint64_t units = addend.weights.columns / unit;
    return static_cast<uint32_t>((units * index + block.columns.count - 1) / block.columns.count * unit);
  };
  const Range columns{share_start(block.columns.index), share_start(block.columns.index + 1)};
  const Range outputs{block.first_output, block.first_output + block.outputs};
  lines_ = by_rows ? outputs : columns;
  elements_ = by_rows ? columns : outputs;
  line_ = elements_.begin < elements_.end ? lines_.begin : lines_.end;
  element_ = elements_.begin;
}

Tile TermFormer::tile_here() const {
  // Quantised weights decode in whole blocks, which may start before the tile does.
  const uint32_t first = round_down(element_, shape_.elements);
  const uint32_t length = std::min(round_up(elements_.end, shape_.elements) - first, kTileTerms);
  const bool whole_lines = element_ == elements_.begin && first + length >= elements_.end;
  const uint32_t lines = whole_lines ? kTileTerms / round_up(length, kTermPadding) : 1;
  return {line_, std::min(lines, lines_.end - line_), first, length};
}

const TermTile* TermFormer::next() {
  if (line_ == lines_.end) return nullptr;
  const Tile tile = tile_here();
  const uint32_t end = std::min(tile.first + tile.length, elements_.end);
  const Order order = addend_.weights.order;
  tile_ = {.terms = terms_.data(),
           .lines = tile.lines,
           .length = end - element_,
           .stride = round_up(tile.length, kTermPadding),
           .first_output = order == Order::row_major ? line_ : element_,
           .order = order};
  const ElementType type = addend_.weights.type;
  if (type == ElementType::i32 || type == ElementType::i64) {
    form_integer_terms(tile);
  } else {
    form_rounded_terms(tile);
  }

  element_ = end;
  if (element_ == elements_.end) {
    element_ = elements_.begin;
    line_ += tile.lines;
  }
  // The CPU foresees rows that follow each other, but not a short piece of each of many columns.
  if (order == Order::column_major && line_ != lines_.end) prefetch(tile_here());
  return &tile_;
}

void TermFormer::form_integer_terms(const Tile& tile) {
  for (uint32_t line = 0; line < tile.lines; ++line) {
    int32_t* terms = &terms_[line * tile_.stride];
    multiply_integers(addend_, stored_line(tile.first_line + line), tile.first, tile.length, terms);
    std::fill(terms + tile.length, terms + tile_.stride, 0);
  }
}

void TermFormer::form_rounded_terms(const Tile& tile) {
  if (block_.rows) {
    for (uint32_t line = 0; line < tile.lines; ++line) {
      decode_tile(addend_.weights, {stored_line(tile.first_line + line), 1, tile.first, tile.length},
                  &weights_[line * tile_.stride], tile_.stride);
    }
  } else {
    decode_tile(addend_.weights, tile, weights_.data(), tile_.stride);
  }
  if (const uint32_t early = element_ - tile.first) {
    std::copy(weights_.begin() + early, weights_.begin() + tile.lines * tile_.stride, weights_.begin());
  }

  const bool by_line = addend_.kind == AddendKind::dense && tile_.order == Order::column_major;
  const auto* inputs = reinterpret_cast<const float*>(addend_.inputs);
  const auto* centre = reinterpret_cast<const float*>(addend_.centre);
  const ProductTile products{.lines = tile.lines,
                             .length = tile_.length,
                             .stride = tile_.stride,
                             .axis = by_line ? InputAxis::line : InputAxis::element,
                             .inputs = inputs + (by_line ? line_ : element_),
                             .centre = centre ? centre + element_ : nullptr};
  round_products(addend_, products, weights_.data(), terms_.data());
}

void TermFormer::prefetch(const Tile& tile) const {
  const Matrix& matrix = addend_.weights;
  const std::byte* start =
      matrix.data + tile.first_line * matrix.line_bytes + size_t{tile.first} / shape_.elements * shape_.bytes;
  const uint32_t bytes = tile.length / shape_.elements * shape_.bytes;
  for (uint32_t line = 0; line < tile.lines; ++line, start += matrix.line_bytes) {
    for (uint32_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(start + at, 0, 2);
    __builtin_prefetch(start + bytes - 1, 0, 2);
  }
}

}  // namespace wiremul
