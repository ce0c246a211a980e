#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wiremul {

// In a run's folder, and the command that wiremul adds to DPDK's own.
inline constexpr const char* kTelemetrySocket = "dpdk_telemetry.v2";
inline constexpr const char* kStatsCommand = "/wiremul/stats";

// DPDK's environment, which a process can start once. It lasts until exit: rte_eal_cleanup unmaps memory that
// the interrupt thread still reads after a port has closed, and in a secondary removes the primary's ports.
class Eal {
 public:
  // Mempool caches go by `lcore`, so no two processes of a run may share one.
  Eal(unsigned lcore, std::vector<std::string> arguments, bool telemetry = false);
};

// Gives a thread of a process without secondaries its own mempool caches.
class LcoreRegistration {
 public:
  LcoreRegistration();
  LcoreRegistration(const LcoreRegistration&) = delete;
  LcoreRegistration& operator=(const LcoreRegistration&) = delete;
  ~LcoreRegistration();
};

// For one process that shares nothing, and needs neither hugepages nor root.
std::vector<std::string> private_memory_arguments(const std::string& run, size_t megabytes);

// Throws a RunError with the reason and DPDK's last complaint. `action` follows "cannot".
[[noreturn]] void throw_dpdk_error(int error_number, std::string_view action);
void check_dpdk(int status, std::string_view action);
int last_dpdk_error();

template <class T>
T* check_dpdk(T* object, std::string_view action) {
  if (object == nullptr) throw_dpdk_error(last_dpdk_error(), action);
  return object;
}

}  // namespace wiremul
