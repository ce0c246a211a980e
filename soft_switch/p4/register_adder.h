#pragma once

#include <memory>

#include "soft_switch/p4/program.h"
#include "soft_switch/p4/register_file.h"

namespace wiremul {

// The switch's side of the register encoding. It answers reads and fences on the port that they came in on.
std::unique_ptr<P4Program> make_register_adder(RegisterFile& registers);

}  // namespace wiremul
