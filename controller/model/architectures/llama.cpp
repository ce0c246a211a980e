#include "controller/model/architectures/llama_family.h"

namespace wiremul {

Transformer load_llama(const ModelSettings& settings, TensorReader& tensors) {
  settings.allow_only({"", "expert_count"}, {0.0});  // Mixtral calls itself llama in GGUF.
  refuse_sliding_windows(settings);
  Transformer model = load_llama_family(settings, tensors, {});
  // Conversion to GGUF reorders the rows of Q and K, which leaves their dot products as they were.
  model.rope.adjacent_pairs = settings.is_gguf();
  load_swiglu(settings, tensors, model);
  return model;
}

}  // namespace wiremul
