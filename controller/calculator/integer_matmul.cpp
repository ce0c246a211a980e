#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "controller/calculator/matmul.h"
#include "controller/calculator/staging.h"

namespace wiremul {
namespace {

constexpr uint64_t kLargestResult = std::numeric_limits<int64_t>::max();
constexpr uint64_t kSaturated = std::numeric_limits<uint64_t>::max();

uint64_t saturating_product(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kSaturated : product;
}

class IntegerMatmul final : public Matmul {
 public:
  IntegerMatmul(const MatmulShape& shape, const NpyReader& w, const NpyReader& x)
      : Matmul(shape), x_(x.size()), column_mean_(shape.columns) {
    x.read(0, std::span(x_));
    std::vector<uint64_t> column_largest(shape.columns);
    auto* narrow = stage<int32_t>(ElementType::i32);
    for_each_row<int64_t>(w, [&](uint32_t i, std::span<const int64_t> row) {
      narrow_row(row, column_largest.data(), column_mean_.data(), narrow + i * row.size());
    });
    for (double& total : column_mean_) total /= std::max(shape.rows, 1u);

    uint64_t largest_factor = 0;
    uint64_t largest_product = 0;
    for (size_t j = 0; j < shape.columns; ++j) {
      for (size_t v = 0; v < shape.vectors; ++v) {
        const uint64_t input = magnitude_of(input_at(j, v));
        largest_factor = std::max({largest_factor, column_largest[j], input});
        largest_product = std::max(largest_product, saturating_product(column_largest[j], input));
      }
    }
    if (saturating_product(largest_product, shape.columns) > kLargestResult) refuse_overflow(w);

    if (std::max(largest_factor, largest_product) > uint64_t{kLargestTerm}) {
      w.read(0, std::span(stage<int64_t>(ElementType::i64), w.size()));
      sums_per_vector_ = std::max<uint32_t>(1, (std::bit_width(largest_product) + kLimbBits - 1) / kLimbBits);
    }
  }

 private:
  int64_t input_at(size_t column, size_t vector) const { return x_[column * shape_.vectors + vector]; }

  // Needed only near the limit, so it can afford to look at every product's magnitude.
  void refuse_overflow(const NpyReader& w) const {
    for_each_row<int64_t>(w, [&](uint32_t i, std::span<const int64_t> row) {
      for (size_t v = 0; v < shape_.vectors; ++v) {
        uint64_t room = kLargestResult;
        for (size_t j = 0; j < row.size(); ++j) {
          const uint64_t product = saturating_product(magnitude_of(row[j]), magnitude_of(input_at(j, v)));
          if (product > room) {
            throw InputError(
                "row {} of W times column {} of X could overflow int64; scale them down, or save them as "
                "floats",
                i, v);
          }
          room -= product;
        }
      }
    });
  }

  template <class T>
  void run_job(JobRunner& runner, uint32_t first, uint32_t count, std::span<int64_t> limbs) const {
    std::vector<T> inputs(size_t{count} * shape_.columns);
    Job job{.label = {"matmul"}};
    for (size_t v = 0; v < count; ++v) {
      const std::span vector = std::span(inputs).subspan(v * shape_.columns, shape_.columns);
      double mean = 0;
      for (size_t j = 0; j < vector.size(); ++j) {
        vector[j] = static_cast<T>(input_at(j, first + v));
        mean += column_mean_[j] * static_cast<double>(magnitude_of(vector[j])) / shape_.columns;
      }
      for (uint32_t limb = 0; limb < sums_per_vector_; ++limb) {
        const double mean_term = std::min(std::ldexp(mean, -kLimbBits * static_cast<int>(limb)), 0x1p29);
        job.sums.push_back({.addends = {{.weights = weights_,
                                         .inputs = std::as_bytes(vector).data(),
                                         .limb = static_cast<uint8_t>(limb)}},
                            .outputs = shape_.rows,
                            .mean_term = mean_term,
                            .mean_magnitude = mean_term * shape_.columns});
      }
    }
    runner.run(job, limbs);
  }

  void run_vectors(JobRunner& runner, uint32_t first, uint32_t count, MatmulResult& result) const override {
    const size_t rows = shape_.rows;
    std::vector<int64_t> limbs(rows * count * sums_per_vector_);
    if (weights_.type == ElementType::i32) {
      run_job<int32_t>(runner, first, count, limbs);
    } else {
      run_job<int64_t>(runner, first, count, limbs);
    }
    for (size_t i = 0; i < rows; ++i) {
      for (size_t v = 0; v < count; ++v) {
        uint64_t total = 0;
        for (size_t limb = 0; limb < sums_per_vector_; ++limb) {
          total += static_cast<uint64_t>(limbs[(v * sums_per_vector_ + limb) * rows + i])
                   << (limb * kLimbBits);
        }
        std::memcpy(result.element(i * shape_.vectors + first + v), &total, sizeof total);
      }
    }
  }

  std::vector<int64_t> x_;
  std::vector<double> column_mean_;
};

}  // namespace

std::unique_ptr<Matmul> prepare_integer_matmul(const MatmulShape& shape, const NpyReader& w,
                                               const NpyReader& x) {
  return std::make_unique<IntegerMatmul>(shape, w, x);
}

}  // namespace wiremul
