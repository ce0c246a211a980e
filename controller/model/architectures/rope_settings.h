#pragma once

#include "controller/model/architectures/tensor_reader.h"

namespace wiremul {

struct RopeDefaults {
  double base = 10000;
  bool whole_ramp_ends = true;  // YaRN's `truncate`.
};

// RoPE that is unscaled, or scaled linearly, as in Llama 3, or by YaRN. Any other is refused by name.
Rope load_rope(const ModelSettings& settings, TensorReader& tensors, const RopeDefaults& defaults,
               uint32_t head_width, uint32_t trained_context);

}  // namespace wiremul
