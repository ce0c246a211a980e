#pragma once

#include <memory>

#include "shared/contract/stage.h"

namespace wiremul {

// Tallies frames and bytes by destination, for any lane whose frames reach its share of the RX queues.
std::unique_ptr<Stage> make_rx_counter(Contract& contract, uint32_t index);
void run_rx_counter(Contract& contract, uint32_t index);

}  // namespace wiremul
