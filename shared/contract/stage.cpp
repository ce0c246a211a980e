#include "shared/contract/stage.h"

#include <hwy/cache_control.h>
#include <sched.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "shared/base/clock.h"
#include "shared/base/error.h"
#include "shared/contract/turns.h"

namespace wiremul {
namespace {

using namespace std::chrono_literals;

// Longer than the controller takes between two jobs, so that a working pipeline never sleeps.
constexpr auto kAwakeWhileIdle = 1ms;
// A turn of all other stages is far shorter. So another program had the CPU, and would get a whole time
// slice at every yield; sleeping instead keeps our share.
constexpr auto kStrangersTurn = 1ms;
constexpr auto kCrowdedSpell = 20ms;
constexpr auto kNap = 200us;
constexpr auto kSleep = 100ms;

}  // namespace

void pin_this_thread(std::span<const int> cpus) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  for (const int cpu : cpus) CPU_SET(cpu, &allowed);
  if (::sched_setaffinity(0, sizeof allowed, &allowed) != 0) {
    throw RunError("cannot run on CPU {}: {}; set pipeline.cpus", cpus.front(), std::strerror(errno));
  }
}

void run_stage(Stage& stage, Contract& contract, Station& station) {
  const std::atomic<bool>& stopping = contract.stopping;
  Turns turns(contract, station);
  pin_this_thread({&station.cpu, 1});
  station.pid = ::getpid();
  station.phase.store(Phase::running, std::memory_order_release);
  Clock::time_point now = Clock::now();
  Clock::time_point last_work;
  Clock::time_point crowded_until;
  const auto poll = [&] {
    const bool worked = stage.poll();
    const auto before = std::exchange(now, Clock::now());
    if (!worked) return false;
    count_up(station.busy_ns, std::chrono::nanoseconds(now - before).count());
    last_work = now;
    return true;
  };
  while (!stopping.load(std::memory_order_relaxed)) {
    count_up(station.heartbeat, 1);
    if (poll()) continue;
    if (now - last_work > kAwakeWhileIdle || now < crowded_until) {
      station.bell.arm();
      if (poll() || stopping) {
        station.bell.disarm();
      } else {
        turns.pass();
        station.bell.wait(stage.waits_unrung() ? kNap : std::chrono::microseconds(kSleep));
        now = Clock::now();
      }
    } else if (station.shares_cpu) {
      turns.pass_and_wait();
      const auto before = std::exchange(now, Clock::now());
      if (now - before > kStrangersTurn) crowded_until = now + kCrowdedSpell;
    } else {
      hwy::Pause();
    }
  }
}

void report_failure_of(Station& station, const std::function<void()>& body) {
  try {
    body();
  } catch (const std::exception& error) {
    station.failure.assign(error.what());
    station.phase.store(Phase::failed, std::memory_order_release);
  }
}

std::string stage_name(StageKind kind, size_t index) {
  constexpr std::array kNames{"planner", "TX worker", "RX counter", "soft switch lane"};
  return fmt::format("{} {}", kNames[static_cast<size_t>(kind)], index);
}

std::string program_of(StageKind kind) {
  constexpr std::array kPrograms{"wiremul-planner", "wiremul-tx", "wiremul-rx", "wiremul-switch"};
  return kPrograms[static_cast<size_t>(kind)];
}

}  // namespace wiremul
