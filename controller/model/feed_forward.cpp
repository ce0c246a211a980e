#include "controller/model/feed_forward.h"

#include <algorithm>
#include <deque>

#include "controller/model/ranking.h"
#include "controller/model/softmax.h"

namespace wiremul {
namespace {

constexpr float kClampedSwigluSlope = 1.702F;

// The outputs of an expert's expansions for one token.
using Expanded = std::vector<std::vector<float>>;

Expanded room_for_expansions(const Expert& expert) {
  Expanded expanded;
  for (const Linear& expansion : expert.expansions) expanded.emplace_back(expansion.outputs());
  return expanded;
}

Expanded split_alternating(std::span<const float> both) {
  Expanded halves(2, std::vector<float>(both.size() / 2));
  for (size_t i = 0; i < both.size(); ++i) halves[i % 2][i / 2] = both[i];
  return halves;
}

// Returns the contraction's inputs, which `expanded` holds.
std::span<float> activate(const FeedForward& network, Lookup lookup, Expanded& expanded) {
  if (network.activation == Activation::gelu) {
    gelu(expanded[0], lookup);
    return expanded[0];
  }
  if (expanded.size() == 1) expanded = split_alternating(expanded[0]);
  const std::span<float> gate = expanded[0];
  const std::span<float> up = expanded[1];
  const bool clamped = network.activation == Activation::clamped_swiglu;
  if (clamped) {
    for (float& value : gate) value = std::min(value, network.limit);
    for (float& value : up) value = std::clamp(value, -network.limit, network.limit) + 1;
  }
  swish(gate, clamped ? kClampedSwigluSlope : 1, lookup);
  for (size_t i = 0; i < gate.size(); ++i) gate[i] *= up[i];
  return gate;
}

// Adds projections to sums with a weight each, and keeps the weighted biases alive.
class Mixer {
 public:
  void add(RealSum& sum, const Linear& linear, float weight, std::span<const float> weighted_inputs) {
    sum.dense.push_back({linear.weights, weighted_inputs});
    if (linear.bias.empty()) return;
    scale(biases_.emplace_back(linear.bias), weight);
    sum.diagonal.push_back({biases_.back()});
  }

 private:
  std::deque<std::vector<float>> biases_;
};

RealSum& add_contraction(JobBuilder& jobs, std::span<float> hidden) {
  RealSum& sum = jobs.add(Role::contraction, hidden);
  sum.diagonal.push_back({hidden});
  return sum;
}

// The experts of one token.
struct ExpertChoice {
  std::vector<uint32_t> experts{0};
  Softmax gates{.values = {1}, .denominator = 1};
  std::vector<Expanded> expanded;
};

// Leaves the gates' denominators to the next job.
void choose_experts(JobBuilder& jobs, const Linear& router, uint32_t wanted, Lookup lookup,
                    const Rows& inputs, std::span<ExpertChoice> choices) {
  Rows scores(inputs.count(), router.outputs());
  for (size_t token = 0; token < inputs.count(); ++token) {
    jobs.add_projection(Role::router, router, inputs[token], scores[token]);
  }
  jobs.run("router");
  for (size_t token = 0; token < inputs.count(); ++token) {
    ExpertChoice& choice = choices[token];
    choice.experts = largest_first(scores[token], wanted);
    choice.gates.values.clear();
    for (const uint32_t expert : choice.experts) choice.gates.values.push_back(scores[token][expert]);
    choice.gates.add_denominator(jobs, lookup);
  }
}

}  // namespace

void add_feed_forward(JobBuilder& jobs, const FeedForward& network, Lookup lookup, const Rows& inputs,
                      Rows& hidden) {
  std::vector<ExpertChoice> choices(inputs.count());
  if (network.router)
    choose_experts(jobs, *network.router, network.experts_per_token, lookup, inputs, choices);

  const Role role = network.activation == Activation::gelu ? Role::gelu_input : Role::expansion;
  for (size_t token = 0; token < inputs.count(); ++token) {
    for (const uint32_t index : choices[token].experts) {
      const Expert& expert = network.experts[index];
      Expanded& expanded = choices[token].expanded.emplace_back(room_for_expansions(expert));
      for (size_t part = 0; part < expanded.size(); ++part) {
        jobs.add_projection(role, expert.expansions[part], inputs[token], expanded[part]);
      }
    }
  }
  jobs.run("expansion");

  Mixer mixer;
  for (size_t token = 0; token < inputs.count(); ++token) {
    ExpertChoice& choice = choices[token];
    RealSum& sum = add_contraction(jobs, hidden[token]);
    for (size_t rank = 0; rank < choice.experts.size(); ++rank) {
      const float gate = choice.gates.values[rank] * choice.gates.normaliser();
      const std::span<float> active = activate(network, lookup, choice.expanded[rank]);
      scale(active, gate);
      mixer.add(sum, network.experts[choice.experts[rank]].contraction, gate, active);
    }
  }
  jobs.run("contraction");
}

void add_averaged_feed_forward(JobBuilder& jobs, const FeedForward& network, Lookup lookup, Rows inputs,
                               Rows& hidden) {
  const float share = 1 / static_cast<float>(network.experts.size());
  Mixer mixer;
  std::vector<Expanded> expanded(inputs.count(), room_for_expansions(network.experts.front()));
  scale(inputs.all(), share);
  for (size_t token = 0; token < inputs.count(); ++token) {
    for (size_t part = 0; part < expanded[token].size(); ++part) {
      RealSum& sum = jobs.add(Role::expansion, expanded[token][part]);
      for (const Expert& expert : network.experts)
        mixer.add(sum, expert.expansions[part], share, inputs[token]);
    }
  }
  jobs.run("expansion");

  for (size_t token = 0; token < inputs.count(); ++token) {
    const std::span<float> active = activate(network, lookup, expanded[token]);
    scale(active, share);
    RealSum& sum = add_contraction(jobs, hidden[token]);
    for (const Expert& expert : network.experts) mixer.add(sum, expert.contraction, share, active);
  }
  jobs.run("contraction");
}

}  // namespace wiremul
