#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "soft_switch/dataplane/forwarding_plane.h"

namespace wiremul {

// How long a QFX5100 takes.
std::chrono::microseconds hardware_read_time(size_t counters);
std::chrono::microseconds hardware_commit_time(const SwitchConfig& before, const SwitchConfig& after);

// The data plane for many threads and, with real latencies, as slow to reach as a QFX5100's.
class Hardware {
 public:
  Hardware(ForwardingPlane& plane, bool real_latencies);
  ~Hardware() { stop(); }

  // The first takes no time: the switch boots with it.
  void install(SwitchConfig config);
  // Everything, one filter's counters, or one counter. What does not exist is left out.
  SwitchCounters read_counters(const std::optional<std::string>& filter,
                               const std::optional<std::string>& counter);
  // False if there is no such filter.
  bool clear_counters(const std::string& filter);
  std::vector<PortStatus> ports();
  bool is_disabled(const std::string& port);
  SwitchConfig installed();

  // Ends every delay, now and later.
  void stop();

 private:
  // Lets go of the lock meanwhile. False once stopped.
  bool delay(std::unique_lock<std::mutex>& lock, std::chrono::microseconds time);
  void sample();

  ForwardingPlane& plane_;
  const bool real_latencies_;
  std::mutex mutex_;
  std::stop_source stop_;
  std::condition_variable_any stopped_;
  std::optional<SwitchConfig> installed_;
  SwitchCounters sample_;  // What reads see with real latencies.
  std::jthread sampler_;
};

}  // namespace wiremul
