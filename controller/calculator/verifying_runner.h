#pragma once

#include <cstdint>

#include "controller/scheduler/host_reference.h"

namespace wiremul {

// Runs each job on `checked` and on the host reference. Any bit that differs is a RunError.
class VerifyingRunner final : public JobRunner {
 public:
  explicit VerifyingRunner(JobRunner& checked) : checked_(checked) {}

  void share(const std::shared_ptr<const Mapping>& mapping) override { checked_.share(mapping); }
  void run(const Job& job, std::span<int64_t> results) override;

  uint64_t jobs() const { return jobs_; }

 private:
  JobRunner& checked_;
  HostReference reference_;
  uint64_t jobs_ = 0;
};

}  // namespace wiremul
