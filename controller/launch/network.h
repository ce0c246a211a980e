#pragma once

#include "controller/launch/backend.h"

namespace wiremul {

// Starts the pipeline, configures its switches and probes them. A process can do that once.
std::unique_ptr<Backend> start_network(const Config& config, const NetworkOptions& options);

}  // namespace wiremul
