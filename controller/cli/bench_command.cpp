#include <fmt/core.h>

#include <algorithm>

#include "controller/bench/round_trip.h"
#include "controller/bench/stage_rates.h"
#include "controller/cli/commands.h"
#include "controller/cli/inputs.h"
#include "controller/cli/progress.h"
#include "controller/cli/session.h"

namespace wiremul {
namespace {

void report_figures(const std::vector<BenchFigure>& figures, Report& report) {
  report.print(fmt::format("{:<48}{:>8} {:<9}{:>17}{:>10}\n", "", "median", "", "range", "x peer"));
  for (const BenchFigure& figure : figures) {
    const auto [least, most] = std::ranges::minmax(figure.samples);
    const auto peer = std::ranges::find(figures, figure.peer, &BenchFigure::key);
    std::string ratio;
    report.set(figure.key, figure.median());
    if (peer != figures.end()) {
      report.set(figure.key + "_over_peer", figure.median() / peer->median());
      ratio = fmt::format("{:.2f}", figure.median() / peer->median());
    }
    report.print(fmt::format("{:<48}{:>8.4g} {:<9}{:>17}{:>10}\n", figure.caption, figure.median(),
                             figure.unit, fmt::format("{:.4g} - {:.4g}", least, most), ratio));
  }
}

void report_stage(StageKind kind, int seconds, Report& report) {
  const double mpps = measure_stage(kind, seconds) / 1e6;
  report.set("mpps", mpps);
  report.print(fmt::format("{:.1f} Mpps\n", mpps));
}

void report_round_trip(const RunOptions& options, int seconds, Report& report) {
  Session session(options);
  session.start();
  const double microseconds = measure_round_trip(session, seconds) * 1e6;
  report.set("round_trip_microseconds", microseconds);
  report.print(fmt::format("{:.1f} us\n", microseconds));
}

}  // namespace

void run_bench(const BenchOptions& options, Report& report) {
  BenchRequest request = options.request;
  if (options.stage == "tx") return report_stage(StageKind::tx, request.seconds, report);
  if (options.stage == "rx") return report_stage(StageKind::rx, request.seconds, report);
  if (options.stage == "job") return report_round_trip(options.run, request.seconds, report);
  const Config config = options.run.config.load();
  // Fetched now, so that no download counts as start-up.
  if (request.model.empty() && config.model.name.empty()) request.model = "openai-community/gpt2";
  request.model = fetch_model(chosen_model(request.model, config), ModelFiles::everything);
  request.only = options.stage;
  request.with_register = request.only == "register" ||
                          (has_soft_switches(config) && config.soft_switch.profile != Profile::qfx5100 &&
                           config.pipeline.readout == ReadoutKind::forward);
  if (options.run.config.file) request.network_arguments = {"--config", *options.run.config.file};
  if (options.run.config.soft) request.network_arguments.emplace_back("--soft");
  for (const std::string& change : options.run.config.overrides) {
    if (!change.starts_with("pipeline.encoding="))
      request.network_arguments.insert(request.network_arguments.end(), {"--set", change});
  }

  std::optional<Progress> progress(std::in_place, "rounds", request.rounds);
  const auto figures = run_benchmarks(request, [&](double rounds) { progress->advance(rounds); });
  progress.reset();
  report_figures(figures, report);
}

}  // namespace wiremul
