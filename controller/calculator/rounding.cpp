#include "controller/calculator/rounding.h"

#include <algorithm>
#include <cmath>

#include "controller/calculator/kernels.h"
#include "controller/calculator/split_norms.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

// Just under 2^30, so that rounding the inputs and products to float32 cannot pass it.
constexpr double kMostUnits = (1 << 30) - 1024;
// An input over the step stays this far inside float32, even where its weights are tiny or zero.
constexpr double kLargestInput = 0x1p126;

// What bounds a sum's step, in the sum's own real units.
struct Extent {
  double largest_product = 0;
  double largest_input = 0;
  double dense_magnitude = 0;  // Of a mean row's dense products together.
  uint64_t columns = 0;
};

// The paper's scheme: weights of -7 to 7 with one scale for a matrix, and inputs of -20 to 20.
struct PaperScales {
  float weight;
  double input;

  double step() const { return input / weight; }
};

float checked_largest(std::span<const float> values, const JobLabel& label, std::string_view what) {
  const float largest = largest_magnitude(values);
  if (!std::isfinite(largest)) {
    throw InputError("NaN or Inf among the {} of {} in layer {}; check the model's files", what,
                     label.operation, label.layer);
  }
  return largest;
}

const ColumnNorms& norms_of(const Weights& weights, Role role, const JobLabel& label) {
  if (!*weights.norms) {
    const bool centred = role == Role::head && weights.matrix.order == Order::row_major;
    Team* team = Team::current();
    ColumnNorms norms = team && team->splits(weights.matrix)
                            ? take_split_norms(*team, weights.matrix, centred)
                            : take_column_norms(weights.matrix, centred);
    checked_largest(norms.mean, label, "weights");
    *weights.norms = std::move(norms);
  }
  return weights.norms->value();  // NOLINT(bugprone-unchecked-optional-access)
}

Extent measure_extent(const JobLabel& label, const RealSum& real) {
  Extent extent;
  const auto allow = [&](double product, double input) {
    extent.largest_product = std::max(extent.largest_product, product);
    extent.largest_input = std::max(extent.largest_input, input);
  };
  for (const auto& [weights, inputs] : real.dense) {
    const ColumnNorms& norms = norms_of(weights, real.role, label);
    allow(largest_product(norms.largest, inputs), checked_largest(inputs, label, "inputs"));
    // For a sum of squares or of exponentials, this norm would be the result itself.
    if (real.role != Role::small) extent.dense_magnitude += weighted_norm(norms.mean, inputs);
    extent.columns += inputs.size();
  }
  for (const auto& [left, right] : real.diagonal) {
    const float largest = checked_largest(left, label, "inputs");
    if (right.empty()) {
      allow(largest, 1);
    } else {
      allow(largest_product(left, right), checked_largest(right, label, "inputs"));
    }
  }
  return extent;
}

PaperScales paper_scales(const ColumnNorms& norms, std::span<const float> inputs) {
  return {7 / std::max(largest_magnitude(norms.largest), 0x1p-64f),
          std::max(largest_magnitude(inputs) / 20.0, 0.01)};
}

// The least integer product that the paper's code sends.
int paper_threshold(Role role) {
  if (role == Role::attention_input) return 3;
  return role == Role::contraction ? 1 : 2;
}

int32_t at_least(double units) { return static_cast<int32_t>(std::clamp(std::ceil(units), 1.0, kMostUnits)); }

Addend diagonal_addend(std::span<const float> left) {
  return {.kind = AddendKind::diagonal,
          .weights = {.data = std::as_bytes(left).data(),
                      .order = Order::column_major,
                      .rows = static_cast<uint32_t>(left.size()),
                      .columns = 1,
                      .line_bytes = left.size_bytes()}};
}

}  // namespace

int32_t least_term(const Sum& sum, double means) {
  // The mean is the units again after a division, give or take an ulp.
  return at_least(means * sum.mean_term * (1 - 1e-9));
}

uint64_t products_in(const RealSum& sum) {
  uint64_t per_output = sum.diagonal.size();
  for (const DenseProduct& product : sum.dense) per_output += product.inputs.size();
  return per_output * sum.out.size();
}

RoundedSum round_sum(const JobLabel& label, const RealSum& real, const Precision& precision) {
  const Extent extent = measure_extent(label, real);
  const bool has_norm = extent.dense_magnitude > 0;
  const double mean = has_norm ? extent.dense_magnitude / static_cast<double>(extent.columns) : 0;
  const bool paper = precision.paper && is_body(real.role) && has_norm;

  double step = has_norm ? mean / precision.units_for(real.role) : extent.largest_product / kSmallUnits;
  double most_units = kMostUnits;
  if (paper) {
    step = HUGE_VAL;
    for (const auto& [weights, inputs] : real.dense) {
      step = std::min(step, paper_scales(norms_of(weights, real.role, label), inputs).step());
    }
    most_units /= 4;  // Rounding can double each factor.
  }
  step = std::max({step, extent.largest_product / most_units, extent.largest_input / kLargestInput});
  if (step == 0) step = 1;

  RoundedSum rounded{.step = step};
  Sum& sum = rounded.sum;
  sum.outputs = real.out.size();
  sum.mean_term = has_norm ? mean / step : kSmallMeanTerm;
  sum.mean_magnitude =
      sum.mean_term * static_cast<double>(extent.columns + (has_norm ? 0 : real.diagonal.size()));

  rounded.inputs.resize(extent.columns + real.diagonal.size() * real.out.size());
  float* next = rounded.inputs.data();
  for (const auto& [weights, inputs] : real.dense) {
    const ColumnNorms& norms = norms_of(weights, real.role, label);
    Addend addend{.weights = weights.matrix, .inputs = reinterpret_cast<const std::byte*>(next)};
    if (!norms.centre.empty()) addend.centre = std::as_bytes(std::span(norms.centre)).data();
    if (paper) {
      const PaperScales scales = paper_scales(norms, inputs);
      const double units = scales.step() / step;  // 1, unless experts with other scales share the sum.
      std::ranges::transform(inputs, next, [&](float x) { return std::nearbyint(x / scales.input) * units; });
      addend.weight_scale = scales.weight;
      addend.least = at_least((paper_threshold(real.role) - 0.5) * units);
    } else {
      scale_into(inputs, 1 / step, next);
      addend.least = least_term(sum, precision.threshold_for(real.role));
    }
    sum.addends.push_back(addend);
    next += inputs.size();
  }
  for (const auto& [left, right] : real.diagonal) {
    sum.addends.push_back(diagonal_addend(left));
    sum.addends.back().inputs = reinterpret_cast<const std::byte*>(next);
    if (right.empty()) {
      std::fill_n(next, left.size(), static_cast<float>(1 / step));
    } else {
      scale_into(right, 1 / step, next);
    }
    if (has_norm) sum.mean_magnitude += weighted_norm(left, {next, left.size()}) / sum.outputs;
    next += left.size();
  }
  return rounded;
}

}  // namespace wiremul
