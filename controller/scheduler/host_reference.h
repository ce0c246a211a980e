#pragma once

#include "controller/scheduler/job.h"

namespace wiremul {

// Adds a job's terms on the host. It checks the network's results and is never their source.
class HostReference final : public JobRunner {
 public:
  void share(const std::shared_ptr<const Mapping>&) override {}
  void run(const Job& job, std::span<int64_t> results) override;
};

}  // namespace wiremul
