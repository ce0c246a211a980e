#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "controller/calculator/precision.h"
#include "controller/checkpoint/npy.h"
#include "shared/base/interrupt.h"

namespace wiremul {

// X and the result are held in memory, at 8 bytes an element.
inline constexpr uint64_t kMostMatmulElements = 1u << 28;
inline constexpr uint64_t kMostMatmulWeights = 1u << 31;

// [rows, columns] @ [columns, vectors].
struct MatmulShape {
  uint32_t rows = 1;
  uint32_t columns = 0;
  uint32_t vectors = 1;
  std::vector<uint64_t> result;  // As numpy has it: a 1-D operand gives the result no axis.
};

// Shapes that do not match, or are too large, are an InputError.
MatmulShape matmul_shape(const std::vector<uint64_t>& w, const std::vector<uint64_t>& x);

struct MatmulResult {
  char kind = 'i';  // numpy's letter: i, with 8 bytes an element, or f.
  uint32_t element_bytes = 8;
  std::vector<uint64_t> shape;
  double error_bound = 0;      // No element is further than this from the true product.
  std::vector<std::byte> npy;  // The whole .npy file.
  size_t header_bytes = 0;

  // In C order.
  std::byte* element(size_t index) { return &npy[header_bytes + index * element_bytes]; }
};

// W @ X, checked and staged in shared memory, and ready to run.
class Matmul {
 public:
  // Integers give the exact int64 result; floats are rounded at Precision::head_units.
  // Wrong shapes, NaN, Inf and a possible overflow of int64 are InputErrors. The readers need not outlive it.
  static std::unique_ptr<Matmul> prepare(const NpyReader& w, const NpyReader& x, const Precision& precision);
  virtual ~Matmul() = default;

  const MatmulShape& shape() const { return shape_; }
  // Each vector is this many sums in a job, one after another.
  uint32_t sums_per_vector() const { return sums_per_vector_; }
  uint64_t terms() const {
    return uint64_t{shape_.rows} * shape_.columns * shape_.vectors * sums_per_vector_;
  }

  MatmulResult run(JobRunner& runner) const;

 protected:
  explicit Matmul(MatmulShape shape) : shape_(std::move(shape)) {}

  // Makes room for W, in row-major order.
  template <class T>
  T* stage(ElementType type) {
    const uint64_t line_bytes = shape_.columns * sizeof(T);
    staged_ = Mapping::of_zeros(std::max<uint64_t>(shape_.rows * line_bytes, 1));
    ::madvise(staged_->bytes().data(), staged_->bytes().size(),
              MADV_POPULATE_WRITE);  // Saves a fault a page.
    weights_ = {.data = staged_->bytes().data(),
                .type = type,
                .rows = shape_.rows,
                .columns = shape_.columns,
                .line_bytes = line_bytes};
    return reinterpret_cast<T*>(staged_->bytes().data());
  }

  // Calls visit(i, row i) for each row of W, as int64_t or double.
  template <class T, class Visit>
  void for_each_row(const NpyReader& w, const Visit& visit) const {
    const uint32_t columns = shape_.columns;
    const uint32_t at_once = std::clamp((1u << 20) / std::max(columns, 1u), 1u, 64u);
    std::vector<T> block;
    for (uint32_t first = 0; first < shape_.rows; first += at_once) {
      throw_if_interrupted();
      const uint32_t count = std::min(at_once, shape_.rows - first);
      block.resize(size_t{count} * columns);
      w.read(uint64_t{first} * columns, std::span(block));
      for (uint32_t k = 0; k < count; ++k)
        visit(first + k, std::span<const T>(block).subspan(size_t{k} * columns, columns));
    }
  }

  // Fills in vectors [first, first + count) of the result, with one job.
  virtual void run_vectors(JobRunner& runner, uint32_t first, uint32_t count, MatmulResult& result) const = 0;

  MatmulShape shape_;
  Matrix weights_;
  uint32_t sums_per_vector_ = 1;
  char kind_ = 'i';
  uint32_t element_bytes_ = 8;

 private:
  std::shared_ptr<Mapping> staged_;
};

std::unique_ptr<Matmul> prepare_integer_matmul(const MatmulShape& shape, const NpyReader& w,
                                               const NpyReader& x);
std::unique_ptr<Matmul> prepare_float_matmul(const MatmulShape& shape, const NpyReader& w, const NpyReader& x,
                                             const Precision& precision);

}  // namespace wiremul
