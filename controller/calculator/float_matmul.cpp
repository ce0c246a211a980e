#include <cmath>
#include <cstring>

#include "controller/calculator/matmul.h"
#include "controller/calculator/rounding.h"
#include "controller/calculator/staging.h"

namespace wiremul {
namespace {

int exponent_of(double value) { return value == 0 ? kNoExponent : std::ilogb(value); }

// numpy promotes an integer to the smallest float that holds it, or else to float64.
uint32_t float_bytes_for(const NpyReader& array) {
  return std::min(array.element_bytes() * (array.is_integer() ? 2 : 1), 8u);
}

uint16_t half_bits(double value) {
  const double magnitude = std::min(std::abs(value), 0x1p16);  // Which encodes as Inf.
  const int exponent = std::max(exponent_of(magnitude), -14);
  const int bits =
      (exponent + 14) * 1024 + static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return (std::signbit(value) ? 0x8000 : 0) | bits;
}

// Returns a bound on the error of narrowing.
double store_float(double value, uint32_t bytes, std::byte* out) {
  const auto store = [&](auto narrowed, double epsilon, double least, double most) {
    std::memcpy(out, &narrowed, sizeof narrowed);
    if (value == 0) return 0.0;
    return std::abs(value) > most ? HUGE_VAL : std::max(std::abs(value) * epsilon, least);
  };
  if (bytes == 2) return store(half_bits(value), 0x1p-11, 0x1p-25, 65504);
  if (bytes == 4) return store(static_cast<float>(value), 0x1p-24, 0x1p-150, 0x1.fffffep127);
  return store(value, 0x1p-52, 0x1p-1074, 0x1.fffffffffffffp1023);
}

bool is_finite_double(double value) { return std::isfinite(value); }

[[noreturn]] void refuse_not_finite(std::span<const double> values, std::string_view name, uint64_t first,
                                    uint64_t columns) {
  const uint64_t index = first + (std::ranges::find_if_not(values, is_finite_double) - values.begin());
  throw InputError("{} holds NaN or Inf at row {}, column {}; only finite values can be sent", name,
                   index / columns, index % columns);
}

// Terms are formed in float32, and a vector's outputs share a step. So that any float64 fits, and a small
// output is as precise as a large one, everything is scaled by powers of two: W's rows by their largest
// product, then W's columns and X's vectors until the largest element of each is between 1 and 2.
class FloatMatmul final : public Matmul {
 public:
  FloatMatmul(const MatmulShape& shape, const NpyReader& w, const NpyReader& x, const Precision& precision)
      : Matmul(shape),
        precision_{.units = precision.head_units},
        x_(x.size()),
        row_exponents_(shape.rows, kNoExponent),
        column_exponents_(shape.columns, kNoExponent) {
    kind_ = 'f';
    element_bytes_ = std::max(float_bytes_for(w), float_bytes_for(x));
    x.read(0, std::span(x_));
    if (!std::ranges::all_of(x_, is_finite_double)) refuse_not_finite(x_, "X", 0, shape.vectors);

    const std::vector<int> inputs = input_exponents();
    for_each_row<double>(w, [&](uint32_t i, std::span<const double> row) {
      const std::optional exponent = take_exponents(row, inputs.data(), column_exponents_.data());
      if (!exponent) refuse_not_finite(row, "W", i * row.size(), row.size());
      row_exponents_[i] = *exponent;
    });
    auto* staged = stage<float>(ElementType::f32);
    for_each_row<double>(w, [&](uint32_t i, std::span<const double> row) {
      scale_row(row, row_exponents_[i], column_exponents_.data(), staged + i * row.size());
    });
    scaled_.matrix = weights_;
  }

 private:
  // For each column of W, its largest input, relative to the largest of that input's vector.
  std::vector<int> input_exponents() const {
    std::vector<int> inputs(shape_.columns, kNoExponent);
    std::vector<int> vectors(shape_.vectors, kNoExponent);
    for (size_t k = 0; k < x_.size(); ++k) {
      int& largest = vectors[k % shape_.vectors];
      largest = std::max(largest, exponent_of(x_[k]));
    }
    for (size_t k = 0; k < x_.size(); ++k) {
      int& largest = inputs[k / shape_.vectors];
      if (x_[k] != 0) largest = std::max(largest, exponent_of(x_[k]) - vectors[k % shape_.vectors]);
    }
    return inputs;
  }

  // Returns the exponent by which it was scaled down.
  int scale_vector(size_t v, std::span<float> out) const {
    const auto input = [&](size_t j) {
      return column_exponents_[j] == kNoExponent ? 0 : x_[j * shape_.vectors + v];
    };
    int exponent = kNoExponent;
    for (size_t j = 0; j < out.size(); ++j)
      exponent = std::max(exponent, exponent_of(input(j)) + column_exponents_[j]);
    for (size_t j = 0; j < out.size(); ++j) {
      out[j] = static_cast<float>(std::ldexp(input(j), column_exponents_[j] - exponent));
    }
    return exponent;
  }

  void run_vectors(JobRunner& runner, uint32_t first, uint32_t count, MatmulResult& result) const override {
    Job job{.label = {"matmul"}};
    std::vector<RoundedSum> rounded;
    std::vector<int> exponents;
    std::vector<float> inputs(shape_.columns);
    std::vector<float> unused(shape_.rows);
    for (size_t v = 0; v < count; ++v) {
      exponents.push_back(scale_vector(first + v, inputs));
      // Any role of the body has `units` and is not centred.
      rounded.push_back(round_sum(job.label, {Role::expansion, {{scaled_, inputs}}, {}, unused}, precision_));
      job.sums.push_back(std::move(rounded.back().sum));
    }
    std::vector<int64_t> sums(size_t{count} * shape_.rows);
    runner.run(job, sums);

    for (size_t v = 0; v < count; ++v) {
      const double step = rounded[v].step;
      // Each term is off by half a step, and by four float32 roundings of a product that is under 4.
      const double error = shape_.columns * (step / 2 + 0x1p-20);
      for (size_t i = 0; i < shape_.rows; ++i) {
        const int exponent = row_exponents_[i] + exponents[v];
        const double value = std::ldexp(static_cast<double>(sums[v * shape_.rows + i]) * step, exponent);
        std::byte* out = result.element(i * shape_.vectors + first + v);
        result.error_bound = std::max(result.error_bound,
                                      std::ldexp(error, exponent) + store_float(value, element_bytes_, out));
      }
    }
  }

  Precision precision_;
  std::vector<double> x_;
  std::vector<int> row_exponents_;
  std::vector<int> column_exponents_;
  Weights scaled_;
};

}  // namespace

std::unique_ptr<Matmul> prepare_float_matmul(const MatmulShape& shape, const NpyReader& w, const NpyReader& x,
                                             const Precision& precision) {
  return std::make_unique<FloatMatmul>(shape, w, x, precision);
}

}  // namespace wiremul
