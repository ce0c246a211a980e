#pragma once

#include <cstddef>
#include <cstdint>

#include "shared/tensor/element_type.h"

namespace wiremul {

enum class Order : uint8_t { row_major, column_major };

// Weights in the order of their file, or a view of the KV cache. A row is an output, a column an input.
// A line is what is contiguous in memory: a row or a column, by `order`.
template <class Address>
struct BasicMatrix {
  Address data{};
  Address scales{};  // mxfp4_split only: one byte a block, in lines of line_bytes / 16.
  ElementType type = ElementType::f32;
  Order order = Order::row_major;
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint64_t line_bytes = 0;  // From the start of one line to the start of the next.

  uint32_t lines() const { return order == Order::row_major ? rows : columns; }
  uint32_t line_length() const { return order == Order::row_major ? columns : rows; }
};

using Matrix = BasicMatrix<const std::byte*>;

}  // namespace wiremul
