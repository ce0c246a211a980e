#include "controller/launch/workers.h"

#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include "planner/planner.h"
#include "rx_counter/rx_counter.h"
#include "shared/base/files.h"
#include "shared/base/interrupt.h"
#include "shared/base/process.h"
#include "shared/contract/stage.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/worker.h"
#include "soft_switch/embedded.h"
#include "tx_worker/tx_worker.h"

namespace wiremul {
namespace {

using namespace std::chrono_literals;

constexpr std::array<StageBody, kStageKinds> kBodies{run_planner, run_tx_worker, run_rx_counter,
                                                     run_embedded_switches};
constexpr auto kStartPatience = 30s;
constexpr auto kStopPatience = 500ms;
// An idle stage still beats ten times a second.
constexpr Clock::duration kLongestSilence = 2s;
// A planner may wait for a slow disk, and a worker's first burst on a port for an answer from the controller.
constexpr Clock::duration kLongestWaitForDevice = 60s;

// One soft switch program serves all lanes.
bool has_own_program(StageKind kind, uint32_t index) { return kind != StageKind::soft_switch || index == 0; }

// For a process that is not our child. Its pid is published with its phase.
bool is_alive(const Station& station) {
  return station.phase != Phase::starting && ::kill(station.pid, 0) == 0;
}

// As by SIGSTOP. It knows only of children.
bool is_suspended(pid_t pid) {
  siginfo_t change{};
  return ::waitid(P_PID, pid, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 && change.si_pid != 0;
}

std::string describe_exit(int status) {
  if (WIFSIGNALED(status))
    return fmt::format("was killed by signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace

template <class Visit>
void Workers::for_each_station(Visit visit) {
  for (const StageKind kind : {StageKind::soft_switch, StageKind::planner, StageKind::tx, StageKind::rx}) {
    for (uint32_t index = 0; index < contract_.count_of(kind); ++index)
      visit(kind, index, contract_.station(kind, index));
  }
}

void Workers::start_threads() {
  for_each_station([this](StageKind kind, uint32_t index, Station& station) {
    if (!has_own_program(kind, index)) return;
    threads_.emplace_back([this, kind, index, &station] {
      report_failure_of(station, [&] {
        const LcoreRegistration lcore;
        kBodies[static_cast<size_t>(kind)](contract_, index);
      });
    });
  });
  wait_until_running();
}

void Workers::start_processes(const std::string& run) {
  const auto folder = programs_folder();
  if (spdlog::should_log(spdlog::level::debug)) ::setenv("SPDLOG_LEVEL", "debug", 1);
  for_each_station([&](StageKind kind, uint32_t index, Station&) {
    if (!has_own_program(kind, index)) return;
    std::array<std::string, 3> words{folder / program_of(kind), run, std::to_string(index)};
    const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
    pid_t pid = 0;
    if (const int error = ::posix_spawn(&pid, arguments[0], nullptr, nullptr, arguments.data(), environ)) {
      throw RunError("cannot start {}: {}; it belongs beside wiremul", words[0], std::strerror(error));
    }
    children_.push_back({pid, kind, index});
  });
  wait_until_running();
}

void Workers::ask_for_processes(const std::filesystem::path& list) {
  std::string units;
  for_each_station([&](StageKind kind, uint32_t index, Station&) {
    if (has_own_program(kind, index)) units += fmt::format("{}@{}\n", program_of(kind), index);
  });
  OutputFile file(list);
  file.write(units);
  file.commit();
  adopted_ = true;
  wait_until_running();
}

void Workers::wait_until_running() {
  const auto deadline = Clock::now() + kStartPatience;
  for_each_station([&](StageKind kind, uint32_t index, const Station& station) {
    while (station.phase != Phase::running) {
      throw_if_interrupted();
      watch();
      if (Clock::now() > deadline)
        throw RunError("{} did not start in {} s", stage_name(kind, index), kStartPatience.count());
      std::this_thread::sleep_for(1ms);
    }
  });
}

void Workers::watch() {
  watch_stations();
  reap_children();
}

void Workers::watch_stations() {
  // Time in which this process did not run, as after Ctrl-Z, is not held against a stage.
  const auto now = Clock::now();
  const auto waited = std::min<Clock::duration>(now - std::exchange(last_watch_, now), 100ms);
  for_each_station([&](StageKind kind, uint32_t index, const Station& station) {
    if (station.phase == Phase::failed)
      throw RunError("{} failed: {}", stage_name(kind, index), station.failure.text());
    if (adopted_ && station.phase == Phase::running && !is_alive(station)) {
      throw RunError("{} ({}, pid {}) has died; its journal says how", stage_name(kind, index),
                     program_of(kind), station.pid);
    }
    Pulse& pulse = pulses_[static_cast<size_t>(kind)][index];
    const bool may_wait = kind == StageKind::planner || contract_.embedded.count == 0;
    if (station.phase == Phase::starting || pulse.heartbeat != station.heartbeat) {
      pulse = {station.heartbeat};
    } else if ((pulse.silent += waited) > kLongestSilence &&
               (!may_wait || pulse.silent > kLongestWaitForDevice || is_suspended(station.pid))) {
      pulse.silent += kLongestWaitForDevice;  // So that the next look names the same cause.
      // Or a soft switch would keep its NETCONF session waiting too.
      if (std::ranges::count(children_, station.pid, &Child::pid) != 0) ::kill(station.pid, SIGKILL);
      throw RunError("{} (pid {}) has stopped responding", stage_name(kind, index), station.pid);
    }
  });
}

void Workers::reap_children() {
  for (Child& child : children_) {
    int status = 0;
    if (child.pid == 0 || ::waitpid(child.pid, &status, WNOHANG) == 0) continue;
    const pid_t pid = std::exchange(child.pid, 0);
    const Station& station = contract_.station(child.kind, child.index);
    throw RunError(
        "{} ({}, pid {}) {}", stage_name(child.kind, child.index), program_of(child.kind), pid,
        station.phase == Phase::failed ? "failed: " + station.failure.text() : describe_exit(status));
  }
}

Workers::~Workers() {
  contract_.stopping = true;
  for_each_station([](StageKind, uint32_t, Station& station) { station.bell.ring(); });
  const auto deadline = Clock::now() + kStopPatience;
  for (const Child& child : children_) {
    while (child.pid != 0 && ::waitpid(child.pid, nullptr, WNOHANG) == 0) {
      if (Clock::now() > deadline) ::kill(child.pid, SIGKILL);
      std::this_thread::sleep_for(200us);
    }
  }
  // The ports must outlive the workers. systemd kills one that is late.
  for_each_station([&](StageKind, uint32_t, const Station& station) {
    while (adopted_ && station.pid != 0 && is_alive(station) && Clock::now() < deadline)
      std::this_thread::sleep_for(1ms);
  });
}

}  // namespace wiremul
