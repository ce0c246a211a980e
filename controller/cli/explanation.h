#pragma once

#include <string>
#include <vector>

#include "controller/calculator/matmul.h"
#include "controller/scheduler/traffic.h"

namespace wiremul {

// Watches the one job of a small matmul on its way to `network`, and then tells its story.
class Explanation final : public JobRunner {
 public:
  // A product that is too large to read about is an InputError.
  Explanation(JobRunner& network, const Matmul& matmul);

  void share(const std::shared_ptr<const Mapping>& mapping) override { network_.share(mapping); }
  void run(const Job& job, std::span<int64_t> results) override;
  void record(const AcceptedPart& part);

  std::string text(const MatmulResult& result) const;

 private:
  // An output's counters in one part.
  struct Reading {
    uint32_t first_address;
    CounterLayout layout;
    std::vector<Tally> tallies;
  };
  struct Output {
    std::string name;
    std::vector<int32_t> terms;
    std::vector<Reading> readings;
  };

  static std::string frames_of(const Output& output);
  static std::string counters_of(const Output& output);

  JobRunner& network_;
  std::vector<Output> outputs_;
};

}  // namespace wiremul
