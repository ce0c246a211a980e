#pragma once

#include <memory>

#include "soft_switch/p4/program.h"
#include "soft_switch/p4/register_file.h"
#include "soft_switch/p4/switchml_config.h"

namespace wiremul::switchml {

// A SwitchML switch, for a data plane of one lane. It takes every frame without a VLAN tag, and bridges
// those that are not for the switch itself.
std::unique_ptr<P4Program> make_switchml_program(const SwitchMlConfig& config, RegisterFile& registers);

}  // namespace wiremul::switchml
