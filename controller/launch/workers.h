#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "shared/base/clock.h"
#include "shared/contract/contract.h"

namespace wiremul {

// Starts the contract's stages, watches them, and stops them. This is the only code that knows them all.
class Workers {
 public:
  explicit Workers(Contract& contract) : contract_(contract) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  // All return once every stage runs.
  void start_threads();
  void start_processes(const std::string& run);
  // Lists the workers in a file, one unit such as wiremul-tx@0 on each line, for systemd to start and reap.
  void ask_for_processes(const std::filesystem::path& list);

  // Throws if a stage has failed, died or stopped responding.
  void watch();

 private:
  struct Child {
    pid_t pid;
    StageKind kind;
    uint32_t index;
  };

  struct Pulse {
    uint64_t heartbeat = 0;
    Clock::duration silent{};
  };

  template <class Visit>
  void for_each_station(Visit visit);
  void wait_until_running();
  void watch_stations();
  void reap_children();

  Contract& contract_;
  bool adopted_ = false;
  std::vector<Child> children_;
  std::vector<std::jthread> threads_;
  std::array<std::array<Pulse, kMaxLanes>, kStageKinds> pulses_{};
  Clock::time_point last_watch_ = Clock::now();
};

}  // namespace wiremul
