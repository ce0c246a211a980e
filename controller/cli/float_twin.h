#pragma once

#include <vector>

#include "controller/calculator/float_calculator.h"
#include "controller/cli/inference.h"

namespace wiremul {

// The same model in float32 on the host, to measure against. No result is taken from it.
class FloatTwin {
 public:
  explicit FloatTwin(Inference& inference);

  Model& model() { return model_; }

  // Takes the network's hidden state after a layer, for comparison when the twin is given the same batch.
  void expect(uint32_t layer, std::span<const float> hidden);
  // Each layer's mean, deviation and correlation with the twin.
  void report_layers(Report& report) const;

 private:
  struct Layer {
    std::vector<float> waiting;
    double count = 0;
    double total = 0, twin_total = 0;
    double squares = 0, twin_squares = 0;
    double products = 0;
  };

  void compare(uint32_t layer, std::span<const float> twin);

  FloatCalculator calculator_;
  Model model_;
  std::vector<Layer> layers_;
};

}  // namespace wiremul
