#include "controller/cli/top/activity.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "controller/cli/report.h"

namespace wiremul {
namespace {

// A CPU also spends time on switching between stages, which no stage counts as its own.
constexpr double kSaturatedLoad = 0.7;
constexpr double kNearLimit = 0.8;
// A failure halves the parts, and a few successes restore them. So only frequent ones cost speed.
constexpr double kCostlyResendsPerFrame = 1e-6;
constexpr double kBackedUpFill = 0.5;

bool is_tx(const StageActivity& stage) { return stage.last.key.starts_with("tx_"); }

std::pair<std::string, std::string> find_bottleneck(const RunActivity& run) {
  const auto has_work = [](const StageActivity& stage) {
    return stage.frames_per_second > 0 || stage.busy > 0 || stage.fill > 0;
  };
  if (std::ranges::none_of(run.stages, has_work)) return {"none", "the pipeline is idle"};
  if (run.resends_per_second > kCostlyResendsPerFrame * run.frames_per_second) {
    return {"frame loss", "parts are sent again; see wiremul tune"};
  }
  const auto reaches = [](double rate, uint64_t limit) {
    return limit != 0 && rate > kNearLimit * static_cast<double>(limit);
  };
  if (reaches(run.frames_per_second, run.last.max_frames_per_second))
    return {"rate limit", "pipeline.max_mpps is reached"};
  if (reaches(run.bits_per_second, run.last.max_bits_per_second))
    return {"rate limit", "pipeline.max_gbps is reached"};

  std::map<int, double> loads;
  for (const StageActivity& stage : run.stages) loads[stage.last.cpu] += stage.busy;
  const StageActivity& busiest = *std::ranges::max_element(run.stages, {}, [&](const StageActivity& stage) {
    return std::pair(loads[stage.last.cpu], stage.busy);
  });
  if (const double load = std::min(loads[busiest.last.cpu], 1.0); load > kSaturatedLoad) {
    return {busiest.last.name,
            fmt::format("the most work on CPU {}, which is {:.0f}% busy", busiest.last.cpu, 100 * load)};
  }
  const auto is_backed_up = [](const StageActivity& stage) {
    return is_tx(stage) && stage.fill > kBackedUpFill;
  };
  if (std::ranges::none_of(run.stages, is_backed_up)) return {"controller", "the stages wait for parts"};
  const auto is_soft = [](const StageActivity& stage) { return stage.last.key.starts_with("soft_switch_"); };
  if (std::ranges::any_of(run.stages, is_soft))
    return {busiest.last.name, "the busiest, though all wait for a CPU"};
  return {"network", "TX waits for the NIC or for credits"};
}

std::string share_bar(double share) {
  constexpr int kWidth = 8;
  return fmt::format("{:3.0f}% {:.<{}}", 100 * share, std::string(std::lround(share * kWidth), '#'), kWidth);
}

}  // namespace

RunActivity activity_over(std::span<const RunSnapshot> snapshots) {
  const RunSnapshot& first = snapshots.front();
  const RunSnapshot& last = snapshots.back();
  const auto per_second = [&](uint64_t from, uint64_t to) {
    return 1e9 * static_cast<double>(to - from) / static_cast<double>(last.uptime_ns - first.uptime_ns);
  };
  RunActivity run{.last = last,
                  .bits_per_second = 8 * per_second(first.wire_bytes, last.wire_bytes),
                  .resends_per_second = per_second(first.resends, last.resends)};
  for (size_t index = 0; index < last.stages.size(); ++index) {
    const StageCounters& from = first.stages.at(index);
    const StageCounters& to = last.stages[index];
    StageActivity stage{to, per_second(from.frames, to.frames),
                        std::min(per_second(from.busy_ns, to.busy_ns) / 1e9, 1.0)};
    uint64_t queued = 0;
    for (const RunSnapshot& snapshot : snapshots) queued += snapshot.stages.at(index).queued;
    stage.fill = static_cast<double>(queued) / static_cast<double>(to.capacity * snapshots.size());
    if (is_tx(stage)) run.frames_per_second += stage.frames_per_second;
    run.stages.push_back(std::move(stage));
  }
  std::tie(run.bottleneck, run.reason) = find_bottleneck(run);
  return run;
}

ActivityText describe_activity(std::string_view run, const RunActivity& activity) {
  const RunSnapshot& last = activity.last;
  const auto row = [](const auto&... cells) {
    return fmt::format("{:<20}{:>4}{:>9}   {:<15}{:<14}{:>9}", cells...);
  };
  ActivityText text{
      .heading = {fmt::format("{}: pid {}, {}, up {:.0f} s, controller on CPU {}", run, last.pid, last.mode,
                              static_cast<double>(last.uptime_ns) / 1e9, last.controller_cpus),
                  fmt::format("{:.2f} Mpps, {}, {} resends ({:.0f}/s), {} dropped by ports",
                              activity.frames_per_second / 1e6,
                              format_count(activity.bits_per_second, "bit/s"), last.resends,
                              activity.resends_per_second, last.port_drops),
                  fmt::format("bottleneck: {} ({})", activity.bottleneck, activity.reason)},
      .columns = row("STAGE", "CPU", "MPPS", "BUSY", "RING FILL", "DROPS")};
  for (const StageActivity& stage : activity.stages) {
    text.stages.push_back(row(stage.last.name, stage.last.cpu,
                              fmt::format("{:.2f}", stage.frames_per_second / 1e6), share_bar(stage.busy),
                              share_bar(stage.fill), stage.last.drops));
  }
  return text;
}

}  // namespace wiremul
