#pragma once

#include <cstdint>
#include <vector>

#include "controller/calculator/calculator.h"
#include "controller/calculator/float_calculator.h"
#include "controller/calculator/precision.h"

namespace wiremul {

// The products in a model's sums, zeros included, by who was given them to add.
struct Additions {
  uint64_t network = 0;
  uint64_t host = 0;

  double network_share() const {
    return host == 0 ? 1 : static_cast<double>(network) / static_cast<double>(network + host);
  }
};

// Rounds each product to an integer term, has the runner add the terms, and scales the results back.
class RoundingCalculator final : public Calculator {
 public:
  RoundingCalculator(JobRunner& runner, const Precision& precision)
      : runner_(runner), precision_(precision) {}

  void share(const std::shared_ptr<const Mapping>& mapping) override { runner_.share(mapping); }
  void run(const JobLabel& label, std::span<const RealSum> sums) override;

  const Additions& additions() const { return additions_; }

 private:
  JobRunner& runner_;
  Precision precision_;
  FloatCalculator host_;
  Additions additions_;
  std::vector<int64_t> results_;
};

}  // namespace wiremul
