#pragma once

#include "shared/contract/contract.h"

namespace wiremul {

// Turns a lane's parts into descriptors.
void run_planner(Contract& contract, uint32_t lane);

}  // namespace wiremul
