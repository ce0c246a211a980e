#pragma once

#include <memory>

#include "shared/contract/stage.h"

namespace wiremul {

// Turns a lane's descriptors into frames, and sends them as its credits and its pace allow.
std::unique_ptr<Stage> make_tx_worker(Contract& contract, uint32_t lane);
void run_tx_worker(Contract& contract, uint32_t lane);

}  // namespace wiremul
