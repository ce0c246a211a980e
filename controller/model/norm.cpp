#include "controller/model/norm.h"

#include <algorithm>
#include <cmath>

namespace wiremul {
namespace {

struct NormInput {
  const Norm* norm;
  std::span<float> values;
  float total = 0;  // Stays zero for RMSNorm.
  float squares = 0;
  std::vector<float> shift;

  bool is_layer_norm() const { return !norm->bias.empty(); }
  double mean() const { return total / static_cast<double>(values.size()); }
  double variance() const { return squares / static_cast<double>(values.size()) - mean() * mean(); }
};

void add_moments(JobBuilder& jobs, NormInput& input) {
  jobs.add_dot_product(input.values, input.values, input.squares);
  if (input.is_layer_norm()) jobs.add_total(input.values, input.total);
}

// Taking both moments at once saves two jobs, but a mean far from zero cancels the variance's digits.
// Such vectors are rare: they are centred and measured again.
void recentre_offset_inputs(JobBuilder& jobs, std::span<NormInput> inputs) {
  std::vector<NormInput*> offset;
  for (NormInput& input : inputs) {
    if (input.mean() * input.mean() <= 4 * input.variance()) continue;
    offset.push_back(&input);
    input.shift.assign(input.values.size(), static_cast<float>(-input.mean()));
    jobs.add(Role::small, input.values).diagonal = {{input.values}, {input.shift}};
  }
  jobs.run("norm centring");
  for (NormInput* input : offset) add_moments(jobs, *input);
  jobs.run("norm moments");
}

void rescale(JobBuilder& jobs, NormInput& input) {
  const Norm& norm = *input.norm;
  const auto factor = static_cast<float>(1 / std::sqrt(std::max(input.variance(), 0.0) + norm.epsilon));
  for (size_t i = 0; i < norm.gain.size(); ++i) input.values[i] = input.values[i] * factor * norm.gain[i];
  if (!input.is_layer_norm()) return;
  input.shift = norm.gain;
  scale(input.shift, static_cast<float>(-input.mean() * factor));
  jobs.add(Role::small, input.values).diagonal = {{input.values}, {input.shift}, {norm.bias}};
}

}  // namespace

void normalise(JobBuilder& jobs, const std::vector<NormTask>& tasks) {
  std::vector<NormInput> inputs;
  for (const NormTask& task : tasks) {
    const size_t width = task.norm->gain.size();
    for (size_t start = 0; start < task.values.size(); start += width) {
      inputs.push_back({task.norm, task.values.subspan(start, width)});
    }
  }
  for (NormInput& input : inputs) add_moments(jobs, input);
  jobs.run("norm moments");
  recentre_offset_inputs(jobs, inputs);
  for (NormInput& input : inputs) rescale(jobs, input);
  jobs.run("norm shift");
}

Rows normalised(JobBuilder& jobs, const Norm& norm, Rows rows) {
  normalise(jobs, {{&norm, rows.all()}});
  return rows;
}

}  // namespace wiremul
