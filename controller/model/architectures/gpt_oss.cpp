#include "controller/model/architectures/llama_family.h"

namespace wiremul {
namespace {

// Unless the layers' types are listed, every second one slides, starting with the first.
void set_windows(const ModelSettings& settings, std::vector<Layer>& layers) {
  const Name list{"layer_types"};
  const std::vector<std::string> types = settings.texts(list);
  if (!types.empty() && types.size() != layers.size())
    settings.refuse(list, "it must have one for each layer");
  settings.allow_only({"", "attention.sliding_window_pattern"}, {2.0});
  for (size_t index = 0; index < layers.size(); ++index) {
    if (types.empty() ? index % 2 == 0 : types[index] == "sliding_attention") {
      layers[index].attention.window = settings.count({"sliding_window", "attention.sliding_window"});
    } else if (!types.empty() && types[index] != "full_attention") {
      settings.refuse(list, "each layer must be sliding_attention or full_attention");
    }
  }
}

FeedForward load_experts(const ModelSettings& settings, TensorReader& tensors, const Name& block,
                         uint32_t width) {
  const Name per_token{"num_experts_per_tok", "expert_used_count"};
  const uint32_t count = settings.count({"num_local_experts", "expert_count"});
  const uint32_t inner = settings.count({"intermediate_size", "expert_feed_forward_length"});
  FeedForward network{
      .activation = Activation::clamped_swiglu,
      .limit = static_cast<float>(settings.positive({"swiglu_limit"}, 7)),
      .router = tensors.linear(block / Name{"mlp.router", "ffn_gate_inp"}, {count, width}, Bias::present),
      .experts_per_token = settings.count(per_token, 4)};
  if (network.experts_per_token > count) settings.refuse(per_token, "it is more than the model has");

  for (Linear& down :
       tensors.experts(block / Name{"mlp.experts.down_proj", "ffn_down_exps"}, count, width, inner)) {
    network.experts.push_back({.contraction = std::move(down)});
  }
  const auto add_expansions = [&](const std::string& name, uint32_t outputs) {
    std::vector<Linear> linears = tensors.experts(block / name, count, outputs, width);
    for (uint32_t i = 0; i < count; ++i) network.experts[i].expansions.push_back(std::move(linears[i]));
  };
  if (settings.is_gguf()) {
    add_expansions("ffn_gate_exps", inner);
    add_expansions("ffn_up_exps", inner);
  } else {
    add_expansions("mlp.experts.gate_up_proj", 2 * inner);
  }
  return network;
}

}  // namespace

Transformer load_gpt_oss(const ModelSettings& settings, TensorReader& tensors) {
  // Unlike the others, this architecture has a default RoPE scaling, so silence would not mean "none".
  if (!settings.is_gguf() && !settings.mentions({"rope_scaling"}) && !settings.has({"rope_parameters"})) {
    settings.refuse({"rope_scaling"}, "copy it from the published config.json");
  }
  // GGUF has no key for `truncate`, which the published model turns off.
  const RopeDefaults rope{.base = 150000, .whole_ramp_ends = !settings.is_gguf()};
  Transformer model = load_llama_family(settings, tensors,
                                        {.head_width = 64,
                                         .epsilon = 1e-5,
                                         .attention_bias = true,
                                         .rope = rope,
                                         .feed_forward_norm = "post_attention_norm"});
  set_windows(settings, model.layers);
  for (uint32_t index = 0; index < model.layers.size(); ++index) {
    const Name block = block_name(index);
    Layer& layer = model.layers[index];
    layer.attention.sinks =
        tensors.vector(block / Name{"self_attn.sinks", "attn_sinks.weight"}, model.heads.queries);
    layer.feed_forward = load_experts(settings, tensors, block, model.width);
  }
  return model;
}

}  // namespace wiremul
