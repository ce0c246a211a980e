// What a run's telemetry says at one moment.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "shared/base/error.h"

namespace wiremul {

struct StageCounters {
  std::string key;  // Such as "tx_0".
  std::string name;
  int cpu = 0;
  uint64_t frames = 0;
  uint64_t busy_ns = 0;
  uint64_t queued = 0;
  uint64_t capacity = 1;
  uint64_t drops = 0;
};

struct RunSnapshot {
  int pid = 0;
  std::string mode;
  std::string controller_cpus;
  uint64_t uptime_ns = 0;
  uint64_t wire_bytes = 0;
  uint64_t max_frames_per_second = 0;
  uint64_t max_bits_per_second = 0;
  uint64_t resends = 0;
  uint64_t port_drops = 0;
  std::vector<StageCounters> stages;
};

// The run is there, but gave no answer in time.
class RunSilent : public RunError {
  using RunError::RunError;
};

// Empty if no pipeline is up in that run's folder. It connects anew each time, because DPDK serves only a
// few clients at once.
std::optional<RunSnapshot> take_snapshot(const std::filesystem::path& run);

}  // namespace wiremul
