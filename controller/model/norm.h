#pragma once

#include <span>
#include <vector>

#include "controller/model/job_builder.h"
#include "controller/model/rows.h"

namespace wiremul {

// Any number of vectors as wide as the norm's gain, one after another.
struct NormTask {
  const Norm* norm;
  std::span<float> values;
};

// In place, with all tasks sharing their jobs.
void normalise(JobBuilder& jobs, const std::vector<NormTask>& tasks);

Rows normalised(JobBuilder& jobs, const Norm& norm, Rows rows);

}  // namespace wiremul
