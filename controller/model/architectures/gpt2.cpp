#include "controller/model/architectures/architectures.h"

namespace wiremul {
namespace {

Layer load_gpt2_layer(const ModelSettings& settings, TensorReader& tensors, uint32_t index, uint32_t width,
                      double epsilon) {
  const Name block = Name{"h", "blk"} / std::to_string(index);
  const uint32_t inner = settings.count({"n_inner", "feed_forward_length"}, 4 * width);
  const auto linear = [&](const Name& name, uint32_t outputs, uint32_t inputs) {
    // Conv1D keeps a line for each input. Conversion to GGUF transposes it.
    const Order order = settings.is_gguf() ? Order::row_major : Order::column_major;
    return tensors.linear(block / name, {outputs, inputs, order}, Bias::present);
  };
  // The causal mask, which early files stored.
  tensors.ignore(block / "attn.bias");
  tensors.ignore(block / "attn.masked_bias");

  const Linear fused = linear({"attn.c_attn", "attn_qkv"}, 3 * width, width);
  return {.attention_norm = tensors.norm(block / Name{"ln_1", "attn_norm"}, width, epsilon, Bias::present),
          .attention = {.query = outputs_of(fused, 0, width),
                        .key = outputs_of(fused, width, width),
                        .value = outputs_of(fused, 2 * width, width),
                        .output = linear({"attn.c_proj", "attn_output"}, width, width)},
          .feed_forward_norm = tensors.norm(block / Name{"ln_2", "ffn_norm"}, width, epsilon, Bias::present),
          .feed_forward = {.activation = Activation::gelu,
                           .experts = {{.expansions = {linear({"mlp.c_fc", "ffn_up"}, inner, width)},
                                        .contraction = linear({"mlp.c_proj", "ffn_down"}, width, inner)}}}};
}

}  // namespace

Transformer load_gpt2(const ModelSettings& settings, TensorReader& tensors) {
  settings.allow_only({"activation_function"}, {"gelu_new", "gelu_pytorch_tanh", "gelu_fast"});
  settings.allow_only({"scale_attn_weights"}, {true});
  settings.allow_only({"scale_attn_by_inverse_layer_idx"}, {false});
  settings.allow_only({"add_cross_attention"}, {false});

  Transformer model;
  model.width = settings.count({"n_embd", "embedding_length"});
  model.trained_context = settings.count({"n_positions", "context_length"}, 1024);
  const Name head_count{"n_head", "attention.head_count"};
  const uint32_t heads = settings.count(head_count);
  if (model.width % heads != 0) settings.refuse(head_count, "it must divide the model's width");
  model.heads = {heads, heads, model.width / heads};

  const double epsilon = settings.positive({"layer_norm_epsilon", "attention.layer_norm_epsilon"}, 1e-5);
  load_vocabulary(settings, tensors, "wte", true, model);
  model.position_embedding =
      tensors.matrix({"wpe.weight", "position_embd.weight"}, {model.trained_context, model.width});
  for (uint32_t index = 0; index < settings.count({"n_layer", "block_count"}); ++index) {
    model.layers.push_back(load_gpt2_layer(settings, tensors, index, model.width, epsilon));
  }
  model.final_norm = tensors.norm({"ln_f", "output_norm"}, model.width, epsilon, Bias::present);
  return model;
}

}  // namespace wiremul
