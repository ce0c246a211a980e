#pragma once

#include "controller/calculator/calculator.h"

namespace wiremul {

// The float reference: adds on the host in float32, with no step. Every SIMD target gives the same bits.
class FloatCalculator final : public Calculator {
 public:
  void share(const std::shared_ptr<const Mapping>&) override {}
  void run(const JobLabel& label, std::span<const RealSum> sums) override;
};

}  // namespace wiremul
