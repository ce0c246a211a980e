// Estimates of a run's traffic, from the shapes of its sums. No product is formed.
#pragma once

#include "controller/calculator/calculator.h"
#include "controller/calculator/precision.h"
#include "controller/calculator/rounding_calculator.h"
#include "shared/config/config.h"

namespace wiremul {

struct TrafficEstimate {
  uint64_t terms = 0;
  uint64_t outputs = 0;
  double frames = 0;
  double bytes = 0;
  // With the counters readout.
  double reads = 0;
  double counters = 0;
};

// Counts a job's terms and outputs, and answers zeros.
class DryRunner final : public JobRunner {
 public:
  // One read of the switches returns at most `counters_per_read`.
  DryRunner(const PipelineConfig& pipeline, uint32_t counters_per_read)
      : encoding_(pipeline.encoding), readout_(pipeline.readout), counters_per_read_(counters_per_read) {}

  void share(const std::shared_ptr<const Mapping>&) override {}
  void run(const Job& job, std::span<int64_t> results) override;

  const TrafficEstimate& estimate() const { return estimate_; }

 private:
  EncodingKind encoding_;
  ReadoutKind readout_;
  uint32_t counters_per_read_;
  TrafficEstimate estimate_;
};

// Hands a DryRunner the jobs that a RoundingCalculator would make, without reading a weight.
// Every output is 1, which keeps a model's own divisions finite.
class DryRunCalculator final : public Calculator {
 public:
  DryRunCalculator(JobRunner& runner, const Precision& precision) : runner_(runner), precision_(precision) {}

  void share(const std::shared_ptr<const Mapping>&) override {}
  void run(const JobLabel& label, std::span<const RealSum> sums) override;

  const Additions& additions() const { return additions_; }

 private:
  JobRunner& runner_;
  Precision precision_;
  Additions additions_;
};

}  // namespace wiremul
