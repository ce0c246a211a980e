#pragma once

#include "controller/launch/backend.h"
#include "controller/readout/held_weights.h"

namespace wiremul {

// A network whose switch holds `weights`. It takes only their products with integer vectors, on one lane.
std::unique_ptr<Backend> start_held_network(const Config& config, const NetworkOptions& options,
                                            std::shared_ptr<const HeldWeights> weights);

// What it sends and reads for a job, if nothing is lost.
Traffic held_traffic(const HeldWeights& weights, const Job& job);

}  // namespace wiremul
