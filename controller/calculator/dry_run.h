// Estimates of a run's traffic, from the shapes of its sums. No product is formed.
#pragma once

#include <functional>

#include "controller/calculator/calculator.h"
#include "controller/calculator/precision.h"
#include "controller/calculator/rounding_calculator.h"
#include "controller/scheduler/traffic.h"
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

using JobTraffic = std::function<Traffic(const Job&)>;

// Counts a job's terms and outputs, and answers zeros.
class DryRunner final : public JobRunner {
 public:
  // With the counters readout, `known` gives a job's reads, and also its frames if it knows them.
  DryRunner(const PipelineConfig& pipeline, JobTraffic known)
      : encoding_(pipeline.encoding), readout_(pipeline.readout), known_(std::move(known)) {}

  void share(const std::shared_ptr<const Mapping>&) override {}
  void run(const Job& job, std::span<int64_t> results) override;

  const TrafficEstimate& estimate() const { return estimate_; }

 private:
  EncodingKind encoding_;
  ReadoutKind readout_;
  JobTraffic known_;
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
