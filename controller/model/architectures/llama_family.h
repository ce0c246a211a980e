#pragma once

#include <optional>

#include "controller/model/architectures/architectures.h"
#include "controller/model/architectures/rope_settings.h"

namespace wiremul {

// Where the architectures that descend from Llama differ, and what they assume of an absent setting.
struct FamilyTraits {
  std::optional<uint32_t> head_width;  // Without one, the heads divide the model's width.
  double epsilon = 1e-6;
  bool attention_bias = false;
  RopeDefaults rope;
  std::string feed_forward_norm = "ffn_norm";  // Its name in GGUF.
};

// All but the feed-forward networks: embeddings, RMSNorm, and grouped-query attention with RoPE.
Transformer load_llama_family(const ModelSettings& settings, TensorReader& tensors,
                              const FamilyTraits& traits);

// Gives each layer one SwiGLU network.
void load_swiglu(const ModelSettings& settings, TensorReader& tensors, Transformer& model);

// For architectures whose every layer sees the whole context.
void refuse_sliding_windows(const ModelSettings& settings);

Name block_name(uint32_t layer);

}  // namespace wiremul
