#pragma once

#include "controller/calculator/precision.h"
#include "controller/serve/api.h"

namespace wiremul {

// /v1/matmul. The body is {"w": ..., "x": ...}, or W's .npy file followed by X's; the reply is of the same
// kind.
Work matmul_work(std::string_view body, JobRunner& runner, const Precision& precision,
                 size_t most_result_bytes);

}  // namespace wiremul
