#pragma once

#include <vector>

#include "shared/contract/contract.h"

namespace wiremul {

// Stages that share a CPU take turns in the order in which frames pass them. Yielding is the cheapest way to
// hand over, but the kernel then picks any order, and a wrong one takes up to three times as many switches.
// So a stage that runs out of turn sleeps until its turn. That puts it in the right place, where it stays.
class Turns {
 public:
  Turns(Contract& contract, Station& station);

  // Gives the turn to the next stage that is awake.
  void pass();
  // The same, and returns when the turn is back.
  void pass_and_wait();

 private:
  std::vector<Station*> stations_;  // On this CPU.
  uint32_t place_ = 0;
};

}  // namespace wiremul
