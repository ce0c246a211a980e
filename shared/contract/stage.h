#pragma once

#include <functional>
#include <span>
#include <string>

#include "shared/contract/contract.h"

namespace wiremul {

class Stage {
 public:
  virtual ~Stage() = default;

  // Does what can be done now, rings whoever can go on because of it, and says whether it did anything.
  virtual bool poll() = 0;
  // Whether it waits for something that rings no bell, such as a timer or a NIC.
  virtual bool waits_unrung() const { return false; }
};

void pin_this_thread(std::span<const int> cpus);

// Pins the calling thread and polls until `stopping`. A stage with a core of its own spins, stages that
// share one take turns, and idle ones sleep.
void run_stage(Stage& stage, Contract& contract, Station& station);

// Leaves whatever `body` throws in the station, for the controller to report.
void report_failure_of(Station& station, const std::function<void()>& body);

// Such as "planner 1".
std::string stage_name(StageKind kind, size_t index);
// Such as "wiremul-planner".
std::string program_of(StageKind kind);

}  // namespace wiremul
