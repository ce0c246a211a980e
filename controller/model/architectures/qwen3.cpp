#include "controller/model/architectures/llama_family.h"

namespace wiremul {

Transformer load_qwen3(const ModelSettings& settings, TensorReader& tensors) {
  refuse_sliding_windows(settings);
  Transformer model = load_llama_family(settings, tensors, {.head_width = 128});
  for (uint32_t index = 0; index < model.layers.size(); ++index) {
    const auto norm = [&](const Name& name) {
      return tensors.norm(block_name(index) / name, model.heads.width, model.final_norm.epsilon,
                          Bias::absent);
    };
    model.layers[index].attention.query_norm = norm({"self_attn.q_norm", "attn_q_norm"});
    model.layers[index].attention.key_norm = norm({"self_attn.k_norm", "attn_k_norm"});
  }
  load_swiglu(settings, tensors, model);
  return model;
}

}  // namespace wiremul
