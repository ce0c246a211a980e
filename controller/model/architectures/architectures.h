#pragma once

#include "controller/model/architectures/settings.h"
#include "controller/model/architectures/tensor_reader.h"
#include "controller/model/transformer.h"

namespace wiremul {

// Whatever cannot be run exactly as it was trained is an InputError that names it.
Transformer load_transformer(const Checkpoint& checkpoint, const ModelSettings& settings);

Transformer load_gpt2(const ModelSettings& settings, TensorReader& tensors);
Transformer load_llama(const ModelSettings& settings, TensorReader& tensors);
Transformer load_qwen3(const ModelSettings& settings, TensorReader& tensors);
Transformer load_gpt_oss(const ModelSettings& settings, TensorReader& tensors);

// The token embedding and the head, which may be one matrix. `embedding` is the former's name in a folder.
void load_vocabulary(const ModelSettings& settings, TensorReader& tensors, const std::string& embedding,
                     bool tied_by_default, Transformer& model);

}  // namespace wiremul
