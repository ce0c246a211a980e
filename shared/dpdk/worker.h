#pragma once

#include <cstdint>

#include "shared/contract/contract.h"

namespace wiremul {

// Runs one stage until the contract says stop. The soft switch runs all its lanes, as index 0.
using StageBody = void (*)(Contract& contract, uint32_t index);

// The whole of a worker's main: `PROGRAM RUN INDEX` attaches to that run as a DPDK secondary.
int worker_main(int argc, char** argv, StageKind kind, StageBody body);

}  // namespace wiremul
