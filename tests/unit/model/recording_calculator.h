#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "controller/calculator/float_calculator.h"

namespace wiremul {

// Adds in floats, and remembers what it was asked.
struct RecordingCalculator final : Calculator {
  struct Request {
    std::string operation;
    uint32_t layer;
    size_t sums;
    size_t dense_products;
  };

  void share(const std::shared_ptr<const Mapping>& mapping) override { shared.push_back(mapping); }

  void run(const JobLabel& label, std::span<const RealSum> sums) override {
    requests.push_back({std::string(label.operation), label.layer, sums.size(), 0});
    for (const RealSum& sum : sums) requests.back().dense_products += sum.dense.size();
    if (!answers_zero) return FloatCalculator().run(label, sums);
    for (const RealSum& sum : sums) std::fill(sum.out.begin(), sum.out.end(), 0);
  }

  std::vector<std::string> operations() const {
    std::vector<std::string> names;
    names.reserve(requests.size());
    for (const Request& request : requests) names.push_back(request.operation);
    return names;
  }

  bool answers_zero = false;
  std::vector<Request> requests;
  std::vector<std::shared_ptr<const Mapping>> shared;
};

}  // namespace wiremul
