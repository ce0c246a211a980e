#pragma once

#include <string>
#include <vector>

#include "shared/wire/switch_config.h"

namespace wiremul {

// The set commands that make `config` on a switch that has none of it, one a line and without line ends.
// The names of its filters, VLANs and mirrors must start with "wiremul-".
std::vector<std::string> render_set_commands(const SwitchConfig& config);

}  // namespace wiremul
