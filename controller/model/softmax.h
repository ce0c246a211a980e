#pragma once

#include <algorithm>
#include <vector>

#include "controller/model/job_builder.h"
#include "controller/model/lookups.h"

namespace wiremul {

// A softmax whose division comes last, so that its denominator can share a job with the sums that it weights.
struct Softmax {
  std::vector<float> values;  // Scores, until add_denominator() turns them into their exponentials.
  float denominator = 0;

  void add_denominator(JobBuilder& jobs, Lookup lookup) {
    exponentiate(values, lookup);
    jobs.add_total(values, denominator);
  }

  // The largest exponential is 1. Only a dry run, whose sums are all zero, has a smaller denominator.
  float normaliser() const { return 1 / std::max(denominator, 1.0F); }
};

}  // namespace wiremul
