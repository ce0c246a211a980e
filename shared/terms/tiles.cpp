#include "shared/terms/tiles.h"

#include <algorithm>
#include <bit>
#include <span>

#include "shared/terms/column_range.h"

namespace wiremul {
namespace {

// For powers of two.
constexpr uint32_t round_down(uint32_t value, uint32_t unit) { return value & ~(unit - 1); }
constexpr uint32_t round_up(uint32_t value, uint32_t unit) { return round_down(value + unit - 1, unit); }

}  // namespace

void TermFormer::start(const Addend& addend, const Block& block) {
  addend_ = addend;
  block_ = block;
  shape_ = block_shape(addend.weights.type);
  const bool by_rows = addend.weights.order == Order::row_major;
  unit_ = block.rows && !by_rows ? 1 : shape_.elements;
  const ColumnRange share = columns_in(addend.weights, block.columns);
  const Range columns{share.begin, share.end};
  const Range outputs{block.first_output, block.first_output + block.outputs};
  lines_ = by_rows ? outputs : columns;
  elements_ = by_rows ? columns : outputs;
  line_ = elements_.begin < elements_.end ? lines_.begin : lines_.end;
  element_ = elements_.begin;
  // Quantised weights decode in whole blocks, which may start before the outputs do and end after them.
  const uint32_t stored = round_up(elements_.end, unit_) - round_down(element_, unit_);
  tile_length_ = std::clamp(stored, 1u, style_.longest_line);
  tile_lines_ = std::min(std::bit_floor(style_.terms / round_up(tile_length_, kTermPadding)), kMostLines);
}

Tile TermFormer::tile_here() const {
  const uint32_t first = round_down(element_, unit_);
  return {line_, std::min(tile_lines_, lines_.end - line_), first,
          std::min(round_up(elements_.end, unit_) - first, tile_length_)};
}

const TermTile* TermFormer::next() {
  if (line_ == lines_.end) return nullptr;
  const Tile tile = tile_here();
  const uint32_t first_element = element_;
  const Order order = addend_.weights.order;
  element_ = std::min(tile.first + tile.length, elements_.end);
  tile_ = {.terms = terms_.data(),
           .lines = tile.lines,
           .length = element_ - first_element,
           .stride = round_up(tile.length, kTermPadding),
           .first_output = order == Order::row_major ? line_ : first_element,
           .order = order};
  if (element_ == elements_.end) {
    element_ = elements_.begin;
    line_ += tile.lines;
  }
  const uint32_t below = tile.first_line + tile.lines;
  tile_.upcoming =
      stored_bytes(block_.rows || below == lines_.end ? Tile{} : Tile{below, 0, tile.first, tile.length});
  const ElementType type = addend_.weights.type;
  if (type == ElementType::i32 || type == ElementType::i64) {
    form_integer_terms(tile);
    return &tile_;
  }
  tile_.products = products_of(tile, first_element);
  if (style_.rounded) {
    tile_.upcoming.bytes /= 2;
    round_products(tile_.products, tile_.upcoming, terms_.data(), tile_.stride);
    tile_.upcoming.start += tile_.upcoming.bytes;
  } else {
    tile_.terms = nullptr;
  }
  return &tile_;
}

void TermFormer::form_integer_terms(const Tile& tile) {
  for (uint32_t line = 0; line < tile.lines; ++line) {
    int32_t* terms = &terms_[line * tile_.stride];
    multiply_integers(addend_, stored_line(tile.first_line + line), tile.first, tile.length, terms);
    std::fill(terms + tile.length, terms + tile_.stride, 0);
  }
}

ProductTile TermFormer::products_of(const Tile& tile, uint32_t first_element) {
  StoredLines weights{reinterpret_cast<const std::byte*>(weights_.data() + (first_element - tile.first)),
                      tile_.stride * sizeof(float)};
  if (block_.rows && tile_.order == Order::column_major) {
    pick_from_columns(tile);
  } else if (block_.rows) {
    for (uint32_t line = 0; line < tile.lines; ++line) {
      decode_tile(addend_.weights, {stored_line(tile.first_line + line), 1, tile.first, tile.length},
                  &weights_[line * tile_.stride], tile_.stride);
    }
  } else if (addend_.weights.type == ElementType::f32) {
    weights = stored_bytes(tile);
  } else {
    decode_tile(addend_.weights, tile, weights_.data(), tile_.stride);
  }

  const bool by_line = addend_.kind == AddendKind::dense && tile_.order == Order::column_major;
  const auto* inputs = reinterpret_cast<const float*>(addend_.inputs);
  const auto* centre = reinterpret_cast<const float*>(addend_.centre);
  return {.addend = &addend_,
          .lines = tile.lines,
          .length = tile_.length,
          .axis = by_line ? InputAxis::line : InputAxis::element,
          .inputs = inputs + (by_line ? tile.first_line : first_element),
          .centre = centre ? centre + first_element : nullptr,
          .weights = weights.start,
          .line_bytes = weights.stride};
}

void TermFormer::pick_from_columns(const Tile& tile) {
  const std::span rows(block_.rows + tile.first, tile.length);
  const auto [lowest, highest] = std::ranges::minmax(rows);
  const uint32_t first = round_down(lowest, shape_.elements);
  const uint32_t length = round_up(highest + 1, shape_.elements) - first;
  column_.resize(length);
  for (uint32_t line = 0; line < tile.lines; ++line) {
    decode_tile(addend_.weights, {tile.first_line + line, 1, first, length}, column_.data(), length);
    std::ranges::transform(rows, &weights_[line * tile_.stride],
                           [&](uint32_t row) { return column_[row - first]; });
  }
}

StoredLines TermFormer::stored_bytes(const Tile& tile) const {
  const Matrix& matrix = addend_.weights;
  const auto bytes_of = [this](size_t elements) {
    return (elements >> std::countr_zero(shape_.elements)) * shape_.bytes;
  };
  return {matrix.data + tile.first_line * matrix.line_bytes + bytes_of(tile.first), matrix.line_bytes,
          bytes_of(tile.length)};
}

}  // namespace wiremul
