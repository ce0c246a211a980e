#include "controller/calculator/matmul.h"

#include <fmt/format.h>

namespace wiremul {
namespace {

// Bounds on one job, whose inputs and results are copied.
constexpr uint64_t kBatchElements = 1u << 20;
constexpr uint64_t kBatchVectors = 256;

std::string shape_text(const std::vector<uint64_t>& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace

MatmulShape matmul_shape(const std::vector<uint64_t>& w, const std::vector<uint64_t>& x) {
  const auto refuse = [&](std::string_view cause) {
    return InputError("cannot multiply W of shape {} by X of shape {}: {}", shape_text(w), shape_text(x),
                      cause);
  };
  if (w.empty() || w.size() > 2 || x.empty() || x.size() > 2) {
    throw refuse("each must have one or two axes; reshape them");
  }
  if (w.back() != x.front())
    throw refuse("W's last axis must match X's first; transpose one, or swap the files");

  const uint64_t rows = w.size() == 2 ? w.front() : 1;
  const uint64_t vectors = x.size() == 2 ? x.back() : 1;
  if (std::max({rows, w.back(), vectors}) > kMostMatmulElements || rows * w.back() > kMostMatmulWeights ||
      std::max(rows, w.back()) * vectors > kMostMatmulElements) {
    throw refuse(fmt::format("the limit is {} elements for W, and {} for X and the result; split the product",
                             kMostMatmulWeights, kMostMatmulElements));
  }
  MatmulShape shape{static_cast<uint32_t>(rows), static_cast<uint32_t>(w.back()),
                    static_cast<uint32_t>(vectors)};
  if (w.size() == 2) shape.result.push_back(rows);
  if (x.size() == 2) shape.result.push_back(vectors);
  return shape;
}

std::unique_ptr<Matmul> Matmul::prepare(const NpyReader& w, const NpyReader& x, const Precision& precision) {
  const MatmulShape shape = matmul_shape(w.shape(), x.shape());
  if (w.is_integer() && x.is_integer()) return prepare_integer_matmul(shape, w, x);
  return prepare_float_matmul(shape, w, x, precision);
}

MatmulResult Matmul::run(JobRunner& runner) const {
  MatmulResult result{.kind = kind_, .element_bytes = element_bytes_, .shape = shape_.result};
  const std::string header = format_npy_header(kind_, element_bytes_, shape_.result);
  result.header_bytes = header.size();
  result.npy.resize(header.size() + size_t{shape_.rows} * shape_.vectors * element_bytes_);
  std::ranges::copy(std::as_bytes(std::span(header)), result.npy.begin());
  if (terms() == 0) return result;

  runner.share(staged_);
  const uint32_t batch =
      std::clamp<uint64_t>(kBatchElements / std::max(shape_.rows, shape_.columns), 1, kBatchVectors);
  for (uint32_t first = 0; first < shape_.vectors; first += batch) {
    throw_if_interrupted();
    run_vectors(runner, first, std::min(batch, shape_.vectors - first), result);
  }
  return result;
}

}  // namespace wiremul
