#include "controller/model/architectures/llama_family.h"

namespace wiremul {
namespace {

Heads read_heads(const ModelSettings& settings, const FamilyTraits& traits, uint32_t model_width) {
  const Name key_heads{"num_key_value_heads", "attention.head_count_kv"};
  const Name head_width{"head_dim", "attention.key_length"};
  Heads heads;
  heads.queries = settings.count({"num_attention_heads", "attention.head_count"});
  heads.keys = settings.count(key_heads, heads.queries);
  if (heads.queries % heads.keys != 0) settings.refuse(key_heads, "it must divide the number of query heads");
  const uint32_t share = model_width / heads.queries;
  heads.width = settings.count(head_width, settings.is_gguf() ? share : traits.head_width.value_or(share));
  if (heads.width % 2 != 0) settings.refuse(head_width, "RoPE needs heads of an even width");
  settings.allow_only({"", "attention.value_length"}, {int64_t{heads.width}});
  return heads;
}

// GGUF has no settings for biases: they are there or not.
Bias bias_by(const ModelSettings& settings, const std::string& flag, bool fallback) {
  if (settings.is_gguf() && !fallback) return Bias::if_stored;
  return settings.flag({flag}, fallback) ? Bias::present : Bias::absent;
}

Attention load_attention(TensorReader& tensors, const Name& block, const Transformer& model, Bias bias) {
  const uint64_t queries = uint64_t{model.heads.queries} * model.heads.width;
  const uint64_t keys = uint64_t{model.heads.keys} * model.heads.width;
  tensors.ignore(block / "self_attn.rotary_emb.inv_freq");
  return {.query = tensors.linear(block / Name{"self_attn.q_proj", "attn_q"}, {queries, model.width}, bias),
          .key = tensors.linear(block / Name{"self_attn.k_proj", "attn_k"}, {keys, model.width}, bias),
          .value = tensors.linear(block / Name{"self_attn.v_proj", "attn_v"}, {keys, model.width}, bias),
          .output =
              tensors.linear(block / Name{"self_attn.o_proj", "attn_output"}, {model.width, queries}, bias)};
}

}  // namespace

Name block_name(uint32_t layer) { return Name{"layers", "blk"} / std::to_string(layer); }

Transformer load_llama_family(const ModelSettings& settings, TensorReader& tensors,
                              const FamilyTraits& traits) {
  settings.allow_only({"hidden_act"}, {"silu", "swish"});
  Transformer model;
  model.width = settings.count({"hidden_size", "embedding_length"});
  model.trained_context = settings.count({"max_position_embeddings", "context_length"});
  model.heads = read_heads(settings, traits, model.width);
  load_vocabulary(settings, tensors, "embed_tokens", false, model);

  const double epsilon =
      settings.positive({"rms_norm_eps", "attention.layer_norm_rms_epsilon"}, traits.epsilon);
  const auto norm = [&](const Name& name) { return tensors.norm(name, model.width, epsilon, Bias::absent); };
  const Bias bias = bias_by(settings, "attention_bias", traits.attention_bias);
  for (uint32_t index = 0; index < settings.count({"num_hidden_layers", "block_count"}); ++index) {
    const Name block = block_name(index);
    model.layers.push_back(
        {.attention_norm = norm(block / Name{"input_layernorm", "attn_norm"}),
         .attention = load_attention(tensors, block, model, bias),
         .feed_forward_norm = norm(block / Name{"post_attention_layernorm", traits.feed_forward_norm})});
  }
  model.final_norm = norm({"norm", "output_norm"});
  model.rope = load_rope(settings, tensors, traits.rope, model.heads.width, model.trained_context);
  return model;
}

void load_swiglu(const ModelSettings& settings, TensorReader& tensors, Transformer& model) {
  const uint32_t inner = settings.count({"intermediate_size", "feed_forward_length"});
  const Bias bias = bias_by(settings, "mlp_bias", false);
  for (uint32_t index = 0; index < model.layers.size(); ++index) {
    const auto linear = [&](const Name& name, uint32_t outputs, uint32_t inputs) {
      return tensors.linear(block_name(index) / name, {outputs, inputs}, bias);
    };
    model.layers[index].feed_forward = {
        .activation = Activation::swiglu,
        .experts = {{.expansions = {linear({"mlp.gate_proj", "ffn_gate"}, inner, model.width),
                                    linear({"mlp.up_proj", "ffn_up"}, inner, model.width)},
                     .contraction = linear({"mlp.down_proj", "ffn_down"}, model.width, inner)}}};
  }
}

void refuse_sliding_windows(const ModelSettings& settings) {
  settings.allow_only({"use_sliding_window"}, {false});
  settings.allow_only({"", "attention.sliding_window"}, {0.0});
  for (const std::string& type : settings.texts({"layer_types"})) {
    if (type != "full_attention") settings.refuse({"layer_types"}, "every layer must be full_attention");
  }
}

}  // namespace wiremul
