#include "controller/model/job_builder.h"

#include <bit>
#include <utility>

#include "controller/model/lookups.h"
#include "shared/base/error.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

size_t floats_in(const RealSum& sum) {
  size_t floats = sum.out.size() * (1 + 2 * sum.diagonal.size());
  for (const DenseProduct& product : sum.dense) floats += product.inputs.size();
  return floats;
}

std::span<const RealSum> first_job_of(std::span<const RealSum> sums) {
  size_t floats = floats_in(sums.front());
  size_t count = 1;
  for (; count < sums.size(); ++count) {
    floats += floats_in(sums[count]);
    if (floats > kJobFloats) break;
  }
  return sums.first(count);
}

}  // namespace

RealSum& JobBuilder::add(Role role, std::span<float> out) {
  return sums_.emplace_back(RealSum{.role = role, .out = out});
}

RealSum& JobBuilder::add_projection(Role role, const Linear& linear, std::span<const float> inputs,
                                    std::span<float> out) {
  RealSum& sum = add(role, out);
  sum.dense.push_back({linear.weights, inputs});
  if (!linear.bias.empty()) sum.diagonal.push_back({linear.bias});
  return sum;
}

void JobBuilder::add_dot_product(std::span<const float> left, std::span<const float> right, float& out) {
  add(Role::small, {&out, 1}).dense.push_back({{matrix_over(left, left.size(), Order::row_major)}, right});
}

void JobBuilder::add_total(std::span<const float> values, float& out) {
  if (ones_.empty() || ones_.back().size() < values.size()) {
    ones_.emplace_back(std::bit_ceil(values.size()), 1.0F);
  }
  add_dot_product(values, std::span(ones_.back()).first(values.size()), out);
}

void JobBuilder::run(std::string_view operation) {
  const std::vector<RealSum> sums = std::exchange(sums_, {});
  label_.operation = operation;
  for (std::span<const RealSum> rest = sums; !rest.empty();) {
    throw_if_interrupted();
    const std::span<const RealSum> job = first_job_of(rest);
    calculator_.run(label_, job);
    rest = rest.subspan(job.size());
  }
  // Checked after every job, since a later clamp or comparison could hide a NaN.
  for (const RealSum& sum : sums) {
    if (!all_finite(sum.out)) {
      throw InputError("'{}' in layer {} gave NaN or Inf; the weights are damaged, so fetch the model again",
                       operation, label_.layer);
    }
  }
}

Matrix matrix_over(std::span<const float> values, uint32_t line_length, Order order) {
  const auto lines = static_cast<uint32_t>(values.size() / line_length);
  return {.data = std::as_bytes(values).data(),
          .order = order,
          .rows = order == Order::row_major ? lines : line_length,
          .columns = order == Order::row_major ? line_length : lines,
          .line_bytes = line_length * sizeof(float)};
}

}  // namespace wiremul
