#include "controller/model/architectures/architectures.h"

namespace wiremul {
namespace {

Transformer load_architecture(const ModelSettings& settings, TensorReader& tensors) {
  const std::string& name = settings.architecture();
  if (name == "gpt2") return load_gpt2(settings, tensors);
  if (name == "llama") return load_llama(settings, tensors);
  if (name == "qwen3") return load_qwen3(settings, tensors);
  if (name == (settings.is_gguf() ? "gpt-oss" : "gpt_oss")) return load_gpt_oss(settings, tensors);
  settings.refuse({"model_type", "general.architecture"}, "use a GPT-2, Llama, Qwen3 or GPT-OSS model");
}

}  // namespace

Transformer load_transformer(const Checkpoint& checkpoint, const ModelSettings& settings) {
  settings.allow_only({"quantization_config.quant_method"}, {"mxfp4"});
  settings.allow_only({"is_causal", "attention.causal"}, {true});
  TensorReader tensors(checkpoint);
  Transformer model = load_architecture(settings, tensors);
  tensors.refuse_unread();
  return model;
}

void load_vocabulary(const ModelSettings& settings, TensorReader& tensors, const std::string& embedding,
                     bool tied_by_default, Transformer& model) {
  const Name table{embedding + ".weight", "token_embd.weight"};
  const Name head{"lm_head.weight", "output.weight"};
  const bool tied =
      settings.is_gguf() ? !tensors.has(head) : settings.flag({"tie_word_embeddings"}, tied_by_default);
  const MatrixShape shape{settings.is_gguf() ? tensors.slowest_axis(table) : settings.count({"vocab_size"}),
                          model.width};
  // A file may hold a tied matrix under either name, or under both.
  model.token_embedding =
      tensors.matrix(tied && !tensors.has(table) && tensors.has(head) ? head : table, shape);
  model.head.weights.matrix = tied ? model.token_embedding : tensors.matrix(head, shape);
  tensors.ignore(head);
}

}  // namespace wiremul
