// `matmul --weights switch`.
#pragma once

#include "controller/calculator/matmul.h"
#include "controller/cli/options.h"
#include "controller/cli/report.h"

namespace wiremul {

// The options for a run in which the switch holds W. Operands that it cannot take are an InputError.
RunOptions hold_weights_in_switch(RunOptions options, const NpyReader& w, const NpyReader& x, Report& report);

}  // namespace wiremul
