#include "controller/cli/float_twin.h"

#include <fmt/core.h>

#include <cmath>

namespace wiremul {

FloatTwin::FloatTwin(Inference& inference)
    : model_(inference.checkpoint(), calculator_, {.context = inference.model().info().context}),
      layers_(model_.info().layers) {
  model_.observe([this](uint32_t layer, std::span<const float> hidden) { compare(layer, hidden); });
}

void FloatTwin::expect(uint32_t layer, std::span<const float> hidden) {
  layers_[layer].waiting.assign(hidden.begin(), hidden.end());
}

void FloatTwin::compare(uint32_t layer, std::span<const float> twin) {
  Layer& moments = layers_[layer];
  for (size_t i = 0; i < moments.waiting.size(); ++i) {
    const double ours = moments.waiting[i];
    const double theirs = twin[i];
    moments.count += 1;
    moments.total += ours;
    moments.twin_total += theirs;
    moments.squares += ours * ours;
    moments.twin_squares += theirs * theirs;
    moments.products += ours * theirs;
  }
  moments.waiting.clear();
}

void FloatTwin::report_layers(Report& report) const {
  std::vector<double> means, deviations, correlations;
  report.summarise("layer",
                   fmt::format("{:>10}{:>12}  correlation with the float model", "mean", "deviation"));
  for (const Layer& layer : layers_) {
    const double mean = layer.total / layer.count;
    const double twin_mean = layer.twin_total / layer.count;
    const double deviation = std::sqrt(layer.squares / layer.count - mean * mean);
    const double twin_deviation = std::sqrt(layer.twin_squares / layer.count - twin_mean * twin_mean);
    const double correlation =
        (layer.products / layer.count - mean * twin_mean) / (deviation * twin_deviation);
    report.summarise(std::to_string(means.size()),
                     fmt::format("{:>10.4f}{:>12.4f}  {:.7f}", mean, deviation, correlation));
    means.push_back(mean);
    deviations.push_back(deviation);
    correlations.push_back(correlation);
  }
  report.set("layer_means", means);
  report.set("layer_deviations", deviations);
  report.set("layer_correlations", correlations);
}

}  // namespace wiremul
