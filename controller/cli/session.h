#pragma once

#include <optional>

#include "controller/calculator/dry_run.h"
#include "controller/calculator/verifying_runner.h"
#include "controller/cli/options.h"
#include "controller/cli/run_report/report_file.h"
#include "controller/cli/summary.h"

namespace wiremul {

// What runs a command's jobs: the network, the network beside the host reference, or a dry run.
// It takes mappings from the beginning, so that a model can be loaded and checked before start().
class Session final : public JobRunner {
 public:
  explicit Session(const RunOptions& options);

  void start();
  void share(const std::shared_ptr<const Mapping>& mapping) override;
  void run(const Job& job, std::span<int64_t> results) override;
  // After start(). A dry run has no parts.
  void observe(std::function<void(const AcceptedPart&)> observer);
  // The hook may throw to abandon the work, which leaves the pipeline sound.
  void before_each_job(std::function<void()> hook) { before_job_ = std::move(hook); }
  // After start(), and not in a dry run.
  Backend& backend() { return *backend_; }

  const Config& config() const { return config_; }
  bool dry() const { return options_.dry_run; }
  // So far; in a dry run, an estimate.
  Traffic traffic() const;
  // Has the switches audited, which may fail the run, and reports the traffic.
  void finish(Report& report, const std::optional<TokenWork>& work = std::nullopt);

 private:
  RunOptions options_;
  Config config_;
  std::vector<std::shared_ptr<const Mapping>> early_mappings_;
  std::unique_ptr<Backend> backend_;
  std::shared_ptr<ReportFile> report_file_;
  std::optional<JobLog> job_log_;
  std::optional<VerifyingRunner> verifier_;
  std::optional<DryRunner> dry_runner_;
  std::function<void()> before_job_;
  JobRunner* runner_ = nullptr;
};

}  // namespace wiremul
