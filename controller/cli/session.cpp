#include "controller/cli/session.h"

#include <cmath>

#include "controller/ranks/team.h"
#include "controller/readout/read_cost.h"
#include "shared/base/interrupt.h"

namespace wiremul {

Session::Session(const RunOptions& options) : options_(options), config_(options.config.load()) {
  if (options.report && Team::leads()) report_file_ = std::make_shared<ReportFile>(*options.report);
  Team* team = Team::current();
  if (!team) return;
  if (dry())
    throw InputError("a dry run sends nothing, so ranks have nothing to share; run it without mpirun");
  config_ = team->take_place(config_);
  if (!Team::leads()) options_.network.pcap.reset();
}

void Session::start() {
  throw_if_interrupted();
  if (dry()) {
    const JobTraffic reads = [this, plan = plan_network(config_)](const Job& job) {
      return estimate_reads(config_, plan, job);
    };
    runner_ = &dry_runner_.emplace(config_.pipeline, options_.exact_traffic ? options_.exact_traffic : reads);
    return;
  }
  backend_ = options_.start_backend(config_, options_.network);
  runner_ = backend_.get();
  if (report_file_) {
    runner_ = &job_log_.emplace(*backend_);
    observe([](const AcceptedPart&) {});
  }
  if (options_.verify) runner_ = &verifier_.emplace(*runner_);
  for (const auto& mapping : std::exchange(early_mappings_, {})) runner_->share(mapping);
}

void Session::share(const std::shared_ptr<const Mapping>& mapping) {
  if (runner_ != nullptr) {
    runner_->share(mapping);
  } else {
    early_mappings_.push_back(mapping);
  }
}

void Session::run(const Job& job, std::span<int64_t> results) {
  if (before_job_) before_job_();
  runner_->run(job, results);
}

void Session::observe(std::function<void(const AcceptedPart&)> observer) {
  if (!backend_) return;
  backend_->observe([this, observer = std::move(observer)](const AcceptedPart& part) {
    if (job_log_) job_log_->mark();
    observer(part);
  });
}

Traffic Session::traffic() const {
  if (!dry_runner_) return backend_->traffic();
  const TrafficEstimate& estimate = dry_runner_->estimate();
  const auto whole = [](double count) { return static_cast<uint64_t>(std::round(count)); };
  Traffic traffic{.frames = whole(estimate.frames),
                  .bytes = whole(estimate.bytes),
                  .read_rounds = whole(estimate.reads),
                  .counters_in_largest_reads = whole(estimate.counters)};
  traffic.seconds = seconds_on_nic(traffic) + seconds_reading_counters(traffic);
  return traffic;
}

void Session::finish(Report& report, const std::optional<TokenWork>& work) {
  if (backend_) backend_->finish();
  const Traffic total = traffic();
  const PipelineConfig& pipeline = config_.pipeline;
  std::string how =
      fmt::format("{} encoding, {} readout", name_of(pipeline.encoding), name_of(pipeline.readout));
  report.set("encoding", std::string(name_of(pipeline.encoding)));
  report.set("readout", std::string(name_of(pipeline.readout)));
  report.set("dry_run", dry());
  if (dry_runner_) {
    const TrafficEstimate& estimate = dry_runner_->estimate();
    report.set("mode",
               std::string(name_of(pipeline.mode == Mode::processes ? pipeline.mode : Mode::threads)));
    report.set("terms", estimate.terms);
    report.set("outputs", estimate.outputs);
    report.summarise("dry run", fmt::format("nothing was sent; {} terms for {} outputs, {}",
                                            format_count(static_cast<double>(estimate.terms)),
                                            format_count(static_cast<double>(estimate.outputs)), how));
  } else {
    const uint64_t lanes = backend_->lanes();
    report.set("mode", std::string(backend_->mode()));
    report.set("lanes", lanes);
    report.summarise("pipeline",
                     fmt::format("{} lane{} as {}, {}", lanes, lanes == 1 ? "" : "s", backend_->mode(), how));
  }
  report_traffic(report, total, work, dry());
  if (report_file_) {
    report_file_->describe_run(config_, *backend_, *job_log_);
    report.also_give_to([file = report_file_](const std::string& result) { file->write(result); });
  }
  if (verifier_) {
    report.set("verified_jobs", verifier_->jobs());
    report.summarise("verified",
                     fmt::format("every job ({}) equals the host reference, bit for bit", verifier_->jobs()));
  }
}

}  // namespace wiremul
