#include <fmt/format.h>

#include <algorithm>

#include "controller/cli/commands.h"
#include "controller/cli/tune/trial.h"
#include "shared/base/clock.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

// A search takes about twenty trials, and each also starts and stops a pipeline.
constexpr double kTrialsInBudget = 40;

void print_trial(const TuningTrial& trial) {
  const Knobs& knobs = trial.knobs;
  const std::string failure = trial.failure.text();
  print_to_stderr(fmt::format(
      "{:<14}{:>5}{:>7}{:>8}{:>10}  {}\n", name_of(knobs.layout), knobs.lanes, knobs.burst, knobs.window,
      knobs.max_mpps != 0 ? fmt::format("{}", knobs.max_mpps) : "-",
      failure.empty() ? fmt::format("{:6.1f} Mpps{}", trial.mpps, trial.lossless ? "" : ", lost frames")
                      : "failed: " + failure));
}

std::string toml_of(const TuningTrial& best) {
  const Knobs& knobs = best.knobs;
  return fmt::format(
      "# {:.1f} Mpps without loss\n[pipeline]\nlanes = {}\nburst = {}\nwindow = {}\n{}\n"
      "[placement]\nlayout = \"{}\"\n",
      best.mpps, knobs.lanes, knobs.burst, knobs.window,
      knobs.max_mpps != 0 ? fmt::format("max_mpps = {}\n", knobs.max_mpps) : "", name_of(knobs.layout));
}

void report_held(const Knobs& held, Report& report) {
  std::vector<std::string_view> names;
  if (held.layout != CoreLayout::automatic) names.emplace_back("layout");
  if (held.lanes != 0) names.emplace_back("lanes");
  if (held.burst != 0) names.emplace_back("burst");
  if (held.window != 0) names.emplace_back("window");
  if (!names.empty())
    report.summarise("not tuned", fmt::format("{}, which the configuration sets", fmt::join(names, ", ")));
}

}  // namespace

void run_tune(const TuneOptions& options, Report& report) {
  const auto start = Clock::now();
  const Config config = options.config.load();
  const PipelineConfig& pipeline = config.pipeline;
  if (pipeline.readout == ReadoutKind::counters) {
    throw InputError(
        "with the counters readout, NETCONF reads set the pace and not the pipeline; tune with --readout "
        "forward or mirror");
  }
  TrialRunner runner(config, options.start_backend,
                     std::clamp(options.seconds / kTrialsInBudget, 0.05, 10.0));
  uint64_t trials = 0;
  double first_mpps = 0;
  double longest = 0;
  const auto measure = [&](const Knobs& knobs) {
    const auto began = Clock::now();
    const TuningTrial trial = runner.measure(knobs);
    longest = std::max(longest, seconds_since(began));
    if (trials++ == 0) {
      first_mpps = trial.mpps;
      print_to_stderr("LAYOUT        LANES  BURST  WINDOW  MAX_MPPS\n");
    }
    print_trial(trial);
    return trial;
  };
  const Knobs held{config.placement.layout, pipeline.lanes, pipeline.burst, pipeline.window,
                   pipeline.max_mpps};
  const Tuning tuning = search_knobs(
      held,
      {.measure = measure,
       .spent_after = [&](int more) { return (seconds_since(start) + more * longest) / options.seconds; },
       .soft_switch = has_soft_switches(config),
       .placed_by_hand = !config.placement.planners.empty() && !config.placement.tx_workers.empty()});
  if (!tuning.best) {
    throw RunError(
        "no setting held without losing frames in {} trials; {}check the cables and the ports' error "
        "counters",
        trials, tuning.complete ? "" : "allow more --seconds, or ");
  }

  const TuningTrial& best = *tuning.best;
  report.print(toml_of(best));
  report.set("toml", toml_of(best));
  report.set("mpps", best.mpps);
  report.set("untuned_mpps", first_mpps);
  report.set("trials", trials);
  report.set("complete", tuning.complete);
  report.summarise("tuned", fmt::format("{:.1f} Mpps, from {:.1f} before; {} trials in {}", best.mpps,
                                        first_mpps, trials, format_seconds(seconds_since(start))));
  report_held(held, report);
  if (!tuning.complete) report.summarise("cut short", "more --seconds would try more settings");
}

}  // namespace wiremul
