#include "controller/calculator/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "shared/tensor/decode.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "controller/calculator/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A sum along a line keeps this many partial sums, however many of them a vector holds.
constexpr size_t kStrands = 16;
constexpr size_t kTileFloats = 8192;

using Floats = hn::CappedTag<float, kStrands>;
using Doubles = hn::CappedTag<double, kStrands>;

constexpr size_t padded(size_t length) { return (length + kStrands - 1) / kStrands * kStrands; }

template <class T>
HWY_INLINE T fold(std::array<T, kStrands>& strands) {
  for (size_t k = 0; k < 8; ++k) strands[k] += strands[k + 8];
  for (size_t k = 0; k < 4; ++k) strands[k] += strands[k + 4];
  return (strands[0] + strands[2]) + (strands[1] + strands[3]);
}

// The total of term(i), a vector, over a length that is a multiple of kStrands.
template <class Tag, class Term>
HWY_INLINE auto total_of(Tag tag, size_t length, const Term& term) {
  std::array<hn::TFromD<Tag>, kStrands> strands{};
  for (size_t strand = 0; strand < kStrands; strand += hn::Lanes(tag)) {
    auto total = hn::Zero(tag);
    for (size_t i = strand; i < length; i += kStrands) total = hn::Add(total, term(i));
    hn::StoreU(total, tag, &strands[strand]);
  }
  return fold(strands);
}

// Decodes a matrix a few lines at a time. Each line is padded with zeros, so no loop has a tail.
struct LineReader {
  explicit LineReader(const Matrix& source)
      : matrix(source),
        stride(padded(source.line_length())),
        capacity(std::min<size_t>(source.lines(), std::max<size_t>(4, kTileFloats / (stride + 1)))),
        values(capacity * stride) {}

  bool next() {
    first += count;
    count = std::min(capacity, matrix.lines() - first);
    if (count > 0) decode_tile(matrix, {first, count, 0, matrix.line_length()}, values.data(), stride);
    return count > 0;
  }
  const float* line(size_t k) const { return values.data() + k * stride; }

  Matrix matrix;
  size_t stride;
  uint32_t capacity;
  std::vector<float> values;
  uint32_t first = 0;
  uint32_t count = 0;
};

// totals += factors[k] * line k, for each line of the tile in turn.
HWY_INLINE void add_lines(const LineReader& tile, const float* factors, float* totals) {
  const Floats d;
  for (size_t i = 0; i < tile.stride; i += hn::Lanes(d)) {
    auto total = hn::LoadU(d, totals + i);
    for (size_t k = 0; k < tile.count; ++k) {
      total = hn::Add(total, hn::Mul(hn::Set(d, factors[k]), hn::LoadU(d, tile.line(k) + i)));
    }
    hn::StoreU(total, d, totals + i);
  }
}

void norms_of_rows(const Matrix& matrix, bool centred, ColumnNorms& norms) {
  const Floats d;
  if (centred) {
    LineReader tile(matrix);
    const std::vector<float> shares(tile.capacity, 1.0f / matrix.rows);
    while (tile.next()) add_lines(tile, shares.data(), norms.centre.data());
  }
  for (LineReader tile(matrix); tile.next();) {
    for (size_t j = 0; j < tile.stride; j += hn::Lanes(d)) {
      const auto centre = hn::LoadU(d, &norms.centre[j]);
      auto total = hn::LoadU(d, &norms.mean[j]);
      auto largest = hn::LoadU(d, &norms.largest[j]);
      for (size_t k = 0; k < tile.count; ++k) {
        const auto magnitude = hn::Abs(hn::Sub(hn::LoadU(d, tile.line(k) + j), centre));
        total = hn::Add(total, magnitude);
        largest = hn::Max(largest, magnitude);
      }
      hn::StoreU(total, d, &norms.mean[j]);
      hn::StoreU(largest, d, &norms.largest[j]);
    }
  }
}

// As integers, magnitudes keep their order, and Inf and NaN come after all others.
HWY_INLINE float largest_of(const float* values, size_t size) {
  const hn::RebindToSigned<Floats> d;
  constexpr int32_t kMagnitude = 0x7fff'ffff;
  auto lanes = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) {
    lanes = hn::Max(lanes, hn::And(hn::BitCast(d, hn::LoadU(Floats(), values + i)), hn::Set(d, kMagnitude)));
  }
  int32_t largest = hn::GetLane(hn::MaxOfLanes(d, lanes));
  for (; i < size; ++i) largest = std::max(largest, std::bit_cast<int32_t>(values[i]) & kMagnitude);
  return std::bit_cast<float>(largest);
}

void norms_of_columns(const Matrix& matrix, ColumnNorms& norms) {
  const Floats d;
  for (LineReader tile(matrix); tile.next();) {
    for (size_t k = 0; k < tile.count; ++k) {
      const float* line = tile.line(k);
      norms.mean[tile.first + k] =
          total_of(d, tile.stride, [&](size_t i) HWY_ATTR { return hn::Abs(hn::LoadU(d, line + i)); });
      norms.largest[tile.first + k] = largest_of(line, tile.stride);
    }
  }
}

void column_norms_kernel(const Matrix& matrix, bool centred, ColumnNorms& norms) {
  norms.centre = norms.mean = norms.largest = std::vector<float>(padded(matrix.columns));
  if (matrix.order == Order::row_major) {
    norms_of_rows(matrix, centred, norms);
  } else {
    norms_of_columns(matrix, norms);
  }
  for (float& mean : norms.mean) mean /= std::max(matrix.rows, 1u);
  norms.centre.resize(centred ? matrix.columns : 0);
  norms.mean.resize(matrix.columns);
  norms.largest.resize(matrix.columns);
}

float largest_magnitude_kernel(std::span<const float> values) {
  return largest_of(values.data(), values.size());
}

HWY_INLINE auto load_doubles(const float* values) {
  return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

double largest_product_kernel(std::span<const float> left, std::span<const float> right) {
  const Doubles d;
  auto lanes = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= left.size(); i += hn::Lanes(d)) {
    lanes = hn::Max(lanes, hn::Abs(hn::Mul(load_doubles(&left[i]), load_doubles(&right[i]))));
  }
  double largest = hn::GetLane(hn::MaxOfLanes(d, lanes));
  for (; i < left.size(); ++i) largest = std::max(largest, std::abs(double{left[i]} * right[i]));
  return largest;
}

double weighted_norm_kernel(std::span<const float> norms, std::span<const float> inputs) {
  const size_t whole = norms.size() / kStrands * kStrands;
  double total = total_of(Doubles(), whole, [&](size_t j) HWY_ATTR {
    return hn::Abs(hn::Mul(load_doubles(&norms[j]), load_doubles(&inputs[j])));
  });
  for (size_t j = whole; j < norms.size(); ++j) total += std::abs(double{norms[j]} * inputs[j]);
  return total;
}

void scale_kernel(std::span<const float> values, double factor, float* out) {
  const Doubles d;
  const hn::Rebind<float, Doubles> narrow;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
    hn::StoreU(hn::DemoteTo(narrow, hn::Mul(load_doubles(&values[i]), hn::Set(d, factor))), narrow, out + i);
  }
  for (; i < values.size(); ++i) out[i] = static_cast<float>(values[i] * factor);
}

void float_products_kernel(const Matrix& matrix, std::span<const FloatProduct> products) {
  const Floats d;
  const bool by_rows = matrix.order == Order::row_major;
  LineReader tile(matrix);
  // Padded copies of what runs along a line: the inputs for rows, the outputs for columns.
  std::vector<float> copies(products.size() * tile.stride);
  const auto copy_of = [&](size_t p) { return copies.data() + p * tile.stride; };
  for (size_t p = 0; p < products.size(); ++p) {
    std::copy_n(by_rows ? products[p].inputs.data() : products[p].out.data(), matrix.line_length(),
                copy_of(p));
  }
  while (tile.next()) {
    for (size_t p = 0; p < products.size(); ++p) {
      float* copy = copy_of(p);
      if (!by_rows) {
        add_lines(tile, &products[p].inputs[tile.first], copy);
        continue;
      }
      for (size_t k = 0; k < tile.count; ++k) {
        const float* line = tile.line(k);
        products[p].out[tile.first + k] += total_of(d, tile.stride, [&](size_t j) HWY_ATTR {
          return hn::Mul(hn::LoadU(d, line + j), hn::LoadU(d, copy + j));
        });
      }
    }
  }
  if (by_rows) return;
  for (size_t p = 0; p < products.size(); ++p) std::copy_n(copy_of(p), matrix.rows, products[p].out.data());
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(column_norms_kernel);
HWY_EXPORT(largest_magnitude_kernel);
HWY_EXPORT(largest_product_kernel);
HWY_EXPORT(weighted_norm_kernel);
HWY_EXPORT(scale_kernel);
HWY_EXPORT(float_products_kernel);

ColumnNorms take_column_norms(const Matrix& matrix, bool centred) {
  ColumnNorms norms;
  HWY_DYNAMIC_DISPATCH(column_norms_kernel)(matrix, centred, norms);
  return norms;
}

float largest_magnitude(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(largest_magnitude_kernel)(values);
}

double largest_product(std::span<const float> left, std::span<const float> right) {
  return HWY_DYNAMIC_DISPATCH(largest_product_kernel)(left, right);
}

double weighted_norm(std::span<const float> norms, std::span<const float> inputs) {
  return HWY_DYNAMIC_DISPATCH(weighted_norm_kernel)(norms, inputs);
}

void scale_into(std::span<const float> values, double factor, float* out) {
  HWY_DYNAMIC_DISPATCH(scale_kernel)(values, factor, out);
}

void add_float_products(const Matrix& matrix, std::span<const FloatProduct> products) {
  HWY_DYNAMIC_DISPATCH(float_products_kernel)(matrix, products);
}

}  // namespace wiremul
#endif
