#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "controller/cli/commands.h"
#include "controller/cli/top/screen.h"
#include "shared/base/interrupt.h"
#include "shared/dpdk/run_folder.h"

namespace wiremul {
namespace {

constexpr int kSnapshotsPerInterval = 16;
constexpr const char* kServiceRuns = "/run/wiremul/dpdk";

struct LiveRun {
  std::filesystem::path folder;
  std::string name;
  std::optional<RunSnapshot> snapshot;  // Empty while it is silent.
};

// Of this user and of the service, unless the environment names a place.
std::vector<std::filesystem::path> places_of_runs() {
  if (const char* chosen = std::getenv("RUNTIME_DIRECTORY")) return {std::filesystem::path(chosen) / "dpdk"};
  return {runs_folder(), kServiceRuns};
}

// `wanted` is a run's name or its controller's process id.
std::vector<LiveRun> find_runs(const std::optional<std::string>& wanted) {
  std::vector<LiveRun> runs;
  std::string cure = "start one, as this user and with the same RUNTIME_DIRECTORY";
  for (const auto& place : places_of_runs()) {
    std::error_code error;
    for (const auto& folder : std::filesystem::directory_iterator(place, error)) {
      LiveRun run{folder.path(), folder.path().filename()};
      if (!run.name.starts_with(kRunPrefix)) continue;
      try {
        run.snapshot = take_snapshot(run.folder);
        if (run.snapshot) runs.push_back(run);
      } catch (const RunSilent&) {
        runs.push_back(run);
      }
    }
    if (error == std::errc::permission_denied) cure = fmt::format("use sudo to look in {}", place.string());
  }
  throw_if_interrupted();
  if (runs.empty()) throw InputError("no pipeline is running; {}", cure);
  std::erase_if(runs, [&](const LiveRun& run) {
    return wanted && *wanted != run.name && !(run.snapshot && *wanted == std::to_string(run.snapshot->pid));
  });
  if (runs.empty())
    throw InputError("no run has the name or pid {}; `wiremul top` without it lists them", *wanted);
  std::ranges::sort(runs, {}, &LiveRun::name);
  return runs;
}

void list_runs(const std::vector<LiveRun>& runs, Report& report) {
  std::vector<std::string> names;
  for (const LiveRun& run : runs) {
    names.push_back(run.name);
    report.print(fmt::format(
        "{:<24}{}\n", run.name,
        run.snapshot ? fmt::format("pid {}, {}, up {:.0f} s", run.snapshot->pid, run.snapshot->mode,
                                   static_cast<double>(run.snapshot->uptime_ns) / 1e9)
                     : "does not answer"));
  }
  report.set_json("runs", names);
  report.summarise("several", "choose one with `wiremul top RUN`");
}

// Empty if `wait` says to stop, or the run ends. A service that was restarted is another run.
template <class Wait>
std::optional<RunActivity> watch_run(const LiveRun& run, double seconds, Wait wait) {
  std::vector<RunSnapshot> snapshots;
  while (auto snapshot = take_snapshot(run.folder)) {
    if (!snapshots.empty() && snapshot->pid != snapshots.front().pid) break;
    snapshots.push_back(std::move(*snapshot));
    if (snapshots.size() > kSnapshotsPerInterval) return activity_over(snapshots);
    if (!wait(std::chrono::duration<double>(seconds / kSnapshotsPerInterval))) break;
  }
  return std::nullopt;
}

// Says whether the run has ended.
bool show_live(TopScreen& screen, const LiveRun& run, double seconds) {
  bool quit = false;
  const auto attend = [&](std::chrono::duration<double> time) { return !(quit = !screen.attend(time)); };
  screen.show({.heading = {run.name}});
  for (double interval = std::min(seconds, 0.25); !quit; interval = seconds) {
    try {
      const auto activity = watch_run(run, interval, attend);
      if (!activity) break;
      screen.show(describe_activity(run.name, *activity));
    } catch (const RunSilent& silence) {
      screen.show({.heading = {silence.what()}});
      attend(std::chrono::duration<double>(seconds));
    }
  }
  return !quit && !interrupt_requested;
}

void report_activity(const std::string& name, const RunActivity& run, Report& report) {
  const ActivityText text = describe_activity(name, run);
  report.print(fmt::format("{}\n\n{}\n{}\n", fmt::join(text.heading, "\n"), text.columns,
                           fmt::join(text.stages, "\n")));
  nlohmann::json stages;
  for (const StageActivity& stage : run.stages) {
    stages.push_back({{"name", stage.last.name},
                      {"cpu", stage.last.cpu},
                      {"frames", stage.last.frames},
                      {"mpps", stage.frames_per_second / 1e6},
                      {"busy", stage.busy},
                      {"ring_fill", stage.fill},
                      {"drops", stage.last.drops}});
  }
  report.set("run", name);
  report.set("pid", static_cast<uint64_t>(run.last.pid));
  report.set("mode", run.last.mode);
  report.set("mpps", run.frames_per_second / 1e6);
  report.set("gbps", run.bits_per_second / 1e9);
  report.set("resends", run.last.resends);
  report.set("port_drops", run.last.port_drops);
  report.set("bottleneck", run.bottleneck);
  report.set("reason", run.reason);
  report.set_json("stages", stages);
}

}  // namespace

void run_top(const TopOptions& options, Report& report) {
  const std::vector<LiveRun> runs = find_runs(options.run);
  if (runs.size() > 1) return list_runs(runs, report);
  const LiveRun& run = runs.front();
  if (const auto screen = options.once || report.json() ? nullptr : TopScreen::open()) {
    if (show_live(*screen, run, options.interval)) report.summarise("ended", run.name);
    return;
  }
  const auto activity = watch_run(run, options.interval, [](std::chrono::duration<double> time) {
    std::this_thread::sleep_for(time);
    throw_if_interrupted();
    return true;
  });
  if (!activity) throw RunError("run {} ended while it was watched", run.name);
  report_activity(run.name, *activity, report);
}

}  // namespace wiremul
