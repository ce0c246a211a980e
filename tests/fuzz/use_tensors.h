#pragma once

#include <vector>

#include "controller/checkpoint/model_file.h"
#include "shared/tensor/decode.h"
#include "tests/fuzz/fuzz_target.h"

namespace wiremul {

// Trusts each tensor's shape as a model does, so that ASan sees one that outgrows the file.
inline void use_tensors(const ModelFile& file) {
  for (const auto& [name, tensor] : file.tensors) {
    if (!tensor.type) continue;
    uint64_t elements = 1;
    for (const uint64_t length : tensor.shape)
      must_hold(!__builtin_mul_overflow(elements, length, &elements));
    const BlockShape block = block_shape(*tensor.type);
    must_hold(elements % block.elements == 0 &&
              elements / block.elements * block.bytes == tensor.bytes.size());
    std::vector<float> values(elements);
    decode_tile({.data = tensor.bytes.data(), .type = *tensor.type},
                {0, 1, 0, static_cast<uint32_t>(elements)}, values.data(), 0);
  }
}

}  // namespace wiremul
