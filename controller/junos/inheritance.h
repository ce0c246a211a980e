#pragma once

#include "controller/junos/statements.h"

namespace wiremul {

// What is in force, as `show configuration | display inheritance | display set` would list it: the active
// statements, followed by those that interface ranges and applied groups add.
Commands effective_commands(const Commands& configuration);

}  // namespace wiremul
