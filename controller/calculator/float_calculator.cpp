#include "controller/calculator/float_calculator.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "controller/calculator/kernels.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

// The products of one matrix, such as those for all of a prompt's tokens.
struct MatrixUse {
  Matrix matrix;
  std::vector<FloatProduct> products;
};

}  // namespace

void FloatCalculator::run(const JobLabel&, std::span<const RealSum> sums) {
  throw_if_interrupted();
  std::vector<std::vector<float>> totals;
  totals.reserve(sums.size());
  // By place in the sum first, so that a sum adds its products in its own order whatever shares its job.
  std::map<std::tuple<size_t, const std::byte*, ElementType, Order, uint32_t, uint32_t, uint64_t>, MatrixUse>
      uses;
  for (const RealSum& sum : sums) {
    std::vector<float>& total = totals.emplace_back(sum.out.size());
    for (size_t place = 0; place < sum.dense.size(); ++place) {
      const Matrix& m = sum.dense[place].weights.matrix;
      MatrixUse& use = uses[{place, m.data, m.type, m.order, m.rows, m.columns, m.line_bytes}];
      use.matrix = m;
      use.products.push_back({sum.dense[place].inputs, total});
    }
  }
  for (const auto& [key, use] : uses) add_float_products(use.matrix, use.products);

  for (size_t s = 0; s < sums.size(); ++s) {
    std::vector<float>& total = totals[s];
    for (const auto& [left, right] : sums[s].diagonal) {
      for (size_t i = 0; i < total.size(); ++i) total[i] += right.empty() ? left[i] : left[i] * right[i];
    }
    std::ranges::copy(total, sums[s].out.begin());
  }
}

}  // namespace wiremul
