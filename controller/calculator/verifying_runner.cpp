#include "controller/calculator/verifying_runner.h"

#include <algorithm>

#include "shared/base/error.h"

namespace wiremul {

void VerifyingRunner::run(const Job& job, std::span<int64_t> results) {
  checked_.run(job, results);
  std::vector<int64_t> expected(results.size());
  reference_.run(job, expected);

  const auto [got, wanted] = std::ranges::mismatch(results, expected);
  if (got != results.end()) {
    size_t sum = 0;
    auto output = got - results.begin();
    while (output >= job.sums[sum].outputs) output -= job.sums[sum++].outputs;
    throw RunError(
        "verification failed in job {} ({}, layer {}): output {} of sum {} is {} from the network but {} "
        "from "
        "the host reference; if pipeline.integrity is on, report this as a bug",
        jobs_, job.label.operation, job.label.layer, output, sum, *got, *wanted);
  }
  ++jobs_;
}

}  // namespace wiremul
