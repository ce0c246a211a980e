#pragma once

#include <sys/types.h>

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

  // Both return once every stage runs.
  void start_threads();
  void start_processes(const std::string& run);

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

  Contract& contract_;
  std::vector<Child> children_;
  std::vector<std::jthread> threads_;
  std::array<std::array<Pulse, kMaxLanes>, kStageKinds> pulses_{};
  Clock::time_point last_watch_ = Clock::now();
};

}  // namespace wiremul
