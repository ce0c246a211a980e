#pragma once

#include "shared/contract/contract.h"

namespace wiremul {

// Runs the contract's soft switches: a NETCONF server for each, and a forwarding thread for each lane.
void run_embedded_switches(Contract& contract, uint32_t);

}  // namespace wiremul
