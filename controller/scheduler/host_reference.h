#pragma once

#include <functional>

#include "controller/scheduler/job.h"

namespace wiremul {

struct TermTile;

// Adds a job's terms on the host. It checks the network's results and is never their source.
class HostReference final : public JobRunner {
 public:
  void share(const std::shared_ptr<const Mapping>&) override {}
  void run(const Job& job, std::span<int64_t> results) override;

  // Is shown every tile of terms that run() adds.
  void observe(std::function<void(const TermTile&)> observer) { observer_ = std::move(observer); }

 private:
  std::function<void(const TermTile&)> observer_;
};

}  // namespace wiremul
