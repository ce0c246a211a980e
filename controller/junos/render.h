#pragma once

#include <string>
#include <vector>

#include "controller/junos/statements.h"

namespace wiremul {

// The set commands that make `config` on a switch that has none of it. The names of its filters, VLANs and
// mirrors must start with "wiremul-".
Commands commands_of(const SwitchConfig& config);

// The same, one a line and without line ends.
std::vector<std::string> render_set_commands(const SwitchConfig& config);

}  // namespace wiremul
