#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace wiremul {

// Vectors of one width, usually one for each token of a batch.
class Rows {
 public:
  Rows(size_t count, size_t width) : count_(count), width_(width), values_(count * width) {}

  size_t count() const { return count_; }
  size_t width() const { return width_; }
  std::span<float> all() { return values_; }
  std::span<float> operator[](size_t row) { return {values_.data() + row * width_, width_}; }
  std::span<const float> operator[](size_t row) const { return {values_.data() + row * width_, width_}; }

 private:
  size_t count_;
  size_t width_;
  std::vector<float> values_;
};

inline void scale(std::span<float> values, float factor) {
  for (float& value : values) value *= factor;
}

}  // namespace wiremul
