#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <thread>

namespace wiremul {

class StandaloneSwitch;
struct SoftSwitchConfig;

// Runs one soft switch on virtual ports, as its TOML file describes, until interrupted.
void run_standalone_switch(const std::filesystem::path& file);

// A SwitchML switch for workers on this machine, on a thread of this process. It starts DPDK.
class HostedSwitchMl {
 public:
  HostedSwitchMl(uint32_t workers, const SoftSwitchConfig& behaviour);
  ~HostedSwitchMl();

  std::filesystem::path shared_memory() const;

 private:
  std::unique_ptr<StandaloneSwitch> switch_;
  std::jthread thread_;
};

}  // namespace wiremul
