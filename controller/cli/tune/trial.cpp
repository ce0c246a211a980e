#include "controller/cli/tune/trial.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "controller/scheduler/host_reference.h"
#include "shared/base/clock.h"
#include "shared/base/forked.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

// A projection of a small model at the standard precision: about a million frames.
constexpr uint32_t kTrialColumns = 1024;
constexpr uint32_t kTrialRows = 1024;
constexpr uint32_t kMeanTerm = 32;
constexpr float kMeanProductOfNormals = 0.6366F;
// Enough for one job at the lowest rate that is tried.
constexpr unsigned kOvertimeSeconds = 3;

}  // namespace

struct TrialRunner::Outcome {
  TuningTrial trial;
  Mode mode = Mode::automatic;
  bool bad_input = false;
};

TrialRunner::TrialRunner(Config config, BackendFactory start_backend, double seconds)
    : config_(std::move(config)),
      start_backend_(std::move(start_backend)),
      seconds_(seconds),
      inputs_(kTrialColumns) {
  config_.pipeline.integrity = true;
  const uint32_t rows =
      config_.pipeline.encoding == EncodingKind::count ? kTrialRows / kMeanTerm : kTrialRows;
  weights_ = Mapping::of_zeros(sizeof(float) * rows * kTrialColumns);
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (float& weight : std::span(reinterpret_cast<float*>(weights_->bytes().data()), rows * kTrialColumns)) {
    weight = normal(random);
  }
  for (float& input : inputs_) input = normal(random) * kMeanTerm / kMeanProductOfNormals;
  const Addend product{.weights = {.data = weights_->bytes().data(),
                                   .rows = rows,
                                   .columns = kTrialColumns,
                                   .line_bytes = sizeof(float) * kTrialColumns},
                       .inputs = reinterpret_cast<const std::byte*>(inputs_.data())};
  job_ = {{"tune"},
          {{.addends = {product},
            .outputs = rows,
            .mean_term = kMeanTerm,
            .mean_magnitude = kMeanTerm * kTrialColumns}}};
  expected_.resize(rows);
  HostReference().run(job_, expected_);
}

TuningTrial TrialRunner::measure(const Knobs& knobs) {
  throw_if_interrupted();
  const auto page = Mapping::of_zeros(sizeof(Outcome));
  Outcome& outcome = *new (page->bytes().data()) Outcome{{knobs}};
  const bool ended = run_forked([&] { run_in_child(knobs, outcome); });
  TuningTrial& trial = outcome.trial;
  if (!ended) trial.failure.assign("the trial's process died");
  if (const std::string failure = trial.failure.text(); !failure.empty()) {
    trial.lossless = false;
    if (first_ && outcome.bad_input) throw InputError("{}", failure);
    if (first_) throw RunError("{}", failure);
  }
  // A trial that fell back to threads would not compare with the others.
  if (std::exchange(first_, false)) config_.pipeline.mode = outcome.mode;
  return trial;
}

void TrialRunner::run_in_child(const Knobs& knobs, Outcome& outcome) {
  if (!first_ && !spdlog::should_log(spdlog::level::debug)) spdlog::set_level(spdlog::level::err);
  PipelineConfig& pipeline = config_.pipeline;
  config_.placement.layout = knobs.layout;
  pipeline.lanes = knobs.lanes;
  pipeline.burst = knobs.burst;
  pipeline.window = knobs.window;
  pipeline.max_mpps = knobs.max_mpps;
  TuningTrial& trial = outcome.trial;
  try {
    const auto backend = start_backend_(config_, {});
    const PipelineShape shape = backend->shape();
    trial.knobs = {knobs.layout, backend->lanes(), shape.burst, shape.window, knobs.max_mpps};
    trial.cores = shape.placement.cores;
    outcome.mode = backend->mode() == name_of(Mode::processes) ? Mode::processes : Mode::threads;
    backend->share(weights_);
    send_until_loss(*backend, trial);
  } catch (const std::exception& error) {
    trial.failure.assign(error.what());
    outcome.bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
  }
}

void TrialRunner::send_until_loss(Backend& backend, TuningTrial& trial) const {
  // After a loss the scheduler slows down, and the rate says no more about the knobs.
  backend.observe([&](const AcceptedPart&) {
    if (backend.traffic().resends != 0) interrupt_requested = true;
  });
  std::signal(SIGALRM, [](int) { interrupt_requested = true; });
  ::alarm(static_cast<unsigned>(seconds_) + 1 + kOvertimeSeconds);
  std::vector<int64_t> results(expected_.size());
  auto start = Clock::now();
  uint64_t warm_up_frames = 0;
  try {
    for (int job = 0; job < 2 || seconds_since(start) < seconds_; ++job) {
      backend.run(job_, results);
      if (results != expected_) throw RunError("the network's sums differ from the host reference");
      trial.lossless = true;
      if (job != 0 || backend.traffic().resends != 0) continue;
      warm_up_frames = backend.traffic().frames;
      start = Clock::now();
    }
  } catch (const RunError&) {
    if (!interrupt_requested) throw;
    if (!trial.lossless && backend.traffic().resends == 0) {
      throw RunError("a million frames did not get through in {} s; raise pipeline.max_mpps or max_gbps",
                     kOvertimeSeconds);
    }
  }
  ::alarm(0);
  const Traffic traffic = backend.traffic();
  trial.mpps = static_cast<double>(traffic.frames - warm_up_frames) / seconds_since(start) / 1e6;
  trial.lossless = traffic.resends == 0;
}

}  // namespace wiremul
