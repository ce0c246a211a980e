#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "shared/base/mapping.h"
#include "shared/terms/addend.h"

namespace wiremul {

// Addends that share their outputs and a step.
struct Sum {
  std::vector<Addend> addends;
  uint32_t outputs = 0;
  // When not empty, output k is row rows[k] of the addends, which must be dense.
  std::span<const uint32_t> rows;
  // Estimates that size parts and choose a counter layout; they never reach a result.
  double mean_term = 1;       // A typical term's magnitude.
  double mean_magnitude = 1;  // The magnitudes of all of a typical output's terms together.
};

// Where in a model a job belongs: it picks the job's route through a snake, and labels reports.
struct JobLabel {
  std::string_view operation;
  uint32_t layer = 0;
  uint32_t layers = 1;
};

// Sums that do not depend on each other.
struct Job {
  JobLabel label;
  std::vector<Sum> sums;
};

// The network, or the host reference.
class JobRunner {
 public:
  virtual ~JobRunner() = default;

  // Matrices inside a shared mapping are read in place, for as long as the mapping lives.
  // Everything else that a job points to is copied for each run, so it should be small.
  virtual void share(const std::shared_ptr<const Mapping>& mapping) = 0;
  // Writes the outputs of all sums, one sum after another.
  virtual void run(const Job& job, std::span<int64_t> results) = 0;
};

}  // namespace wiremul
