#pragma once

#include "controller/launch/backend.h"

namespace wiremul {

// Parses the arguments, runs the command and returns the exit status.
int run_command_line(int argc, char** argv, BackendFactory start_backend);

}  // namespace wiremul
