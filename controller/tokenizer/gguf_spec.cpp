#include <algorithm>
#include <array>

#include "controller/checkpoint/checkpoint.h"
#include "controller/tokenizer/spec.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

enum GgufTokenType : int64_t { kNormalToken = 1, kControlToken = 3, kUserDefinedToken = 4, kUnusedToken = 5 };

// A GGUF file has room for few end tokens, so the others are known by name, as llama.cpp knows them.
constexpr std::array<std::string_view, 7> kEndTokenNames{
    "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|im_end|>", "<|return|>", "<|call|>"};

template <class T>
const T* find_metadata(const Checkpoint& checkpoint, std::string_view key) {
  const auto found = checkpoint.metadata.find(key);
  if (found == checkpoint.metadata.end()) return nullptr;
  if (const T* value = std::get_if<T>(&found->second)) return value;
  throw InputError("{} in {} has the wrong type; convert the model again", key, checkpoint.path.string());
}

template <class T>
const T& required_metadata(const Checkpoint& checkpoint, std::string_view key) {
  if (const T* value = find_metadata<T>(checkpoint, key)) return *value;
  throw InputError("{} has no {}; convert the model again with its tokenizer", checkpoint.path.string(), key);
}

// `name` stands for the whole configuration of the tokenizer that the file was converted from.
TokenizerSpec spec_of_family(std::string_view name) {
  if (name == "gpt-2" || name == "phi-2") return {.split_rules = {SplitRule::gpt2}};
  if (name == "smollm") return {.split_rules = {SplitRule::single_digits, SplitRule::gpt2}};
  if (name == "llama-bpe" || name == "llama3" || name == "llama-v3") {
    return {.ignore_merges = true, .split_rules = {SplitRule::llama3}};
  }
  if (name == "qwen2" || name == "deepseek-r1-qwen") return {.nfc = true, .split_rules = {SplitRule::qwen2}};
  if (name == "gpt-4o" || name == "llama4") return {.ignore_merges = true, .split_rules = {SplitRule::o200k}};
  throw InputError(
      "the pre-tokenizer '{}' is not supported; use a model with gpt-2, smollm, llama-bpe, qwen2 or gpt-4o",
      name);
}

std::string_view family_name(const Checkpoint& checkpoint) {
  const auto& model = required_metadata<std::string>(checkpoint, "tokenizer.ggml.model");
  if (model != "gpt2") {
    const char* kind = model == "llama"  ? " (SentencePiece)"
                       : model == "bert" ? " (WordPiece)"
                       : model == "t5"   ? " (Unigram)"
                                         : "";
    throw InputError("the tokenizer '{}'{} is not supported; use a model with byte-level BPE", model, kind);
  }
  // Files from before 2024 name no pre-tokenizer, which leaves no doubt only for GPT-2 itself.
  const auto* architecture = find_metadata<std::string>(checkpoint, "general.architecture");
  if (architecture != nullptr && *architecture == "gpt2" &&
      !checkpoint.metadata.contains("tokenizer.ggml.pre")) {
    return "gpt-2";
  }
  return required_metadata<std::string>(checkpoint, "tokenizer.ggml.pre");
}

void read_gguf_tokens(const Checkpoint& checkpoint, TokenizerSpec& spec) {
  const auto& tokens = required_metadata<std::vector<std::string>>(checkpoint, "tokenizer.ggml.tokens");
  const auto* types = find_metadata<std::vector<int64_t>>(checkpoint, "tokenizer.ggml.token_type");
  if (types != nullptr && types->size() != tokens.size()) {
    throw InputError("{} has {} tokens but {} token types; convert the model again", checkpoint.path.string(),
                     tokens.size(), types->size());
  }
  for (int32_t id = 0; id < std::ssize(tokens); ++id) {
    const int64_t type = types == nullptr ? kNormalToken : (*types)[id];
    // Converters write added tokens as plain text, which may coincide with another token's spelling.
    const bool is_added = type == kControlToken || type == kUserDefinedToken;
    const bool is_left_out = type == kUnusedToken || (is_added && spec.vocabulary.find(tokens[id]));
    spec.vocabulary.add(is_left_out ? "" : tokens[id], id);
    if (is_added) spec.added_tokens.push_back({tokens[id], id});

    if (type == kControlToken && std::ranges::count(kEndTokenNames, tokens[id]) != 0)
      spec.end_tokens.push_back(id);
  }
}

}  // namespace

TokenizerSpec spec_from_gguf(const Checkpoint& checkpoint) {
  const auto flag = [&](std::string_view key, bool otherwise) {
    const bool* value = find_metadata<bool>(checkpoint, key);
    return value == nullptr ? otherwise : *value;
  };
  TokenizerSpec spec = spec_of_family(family_name(checkpoint));
  if (flag("tokenizer.ggml.add_space_prefix", false)) {
    throw InputError("tokenizer.ggml.add_space_prefix is not supported; use a model without it");
  }
  read_gguf_tokens(checkpoint, spec);
  spec.merges = required_metadata<std::vector<std::string>>(checkpoint, "tokenizer.ggml.merges");

  if (flag("tokenizer.ggml.add_bos_token", spec.split_rules[0] == SplitRule::llama3)) {
    spec.prefix = {required_metadata<int64_t>(checkpoint, "tokenizer.ggml.bos_token_id")};
  }
  if (flag("tokenizer.ggml.add_eos_token", false)) {
    spec.suffix = {required_metadata<int64_t>(checkpoint, "tokenizer.ggml.eos_token_id")};
  }
  for (const std::string_view name : {"eos", "eot", "eom"}) {
    const auto* id = find_metadata<int64_t>(checkpoint, fmt::format("tokenizer.ggml.{}_token_id", name));
    if (id != nullptr) spec.end_tokens.push_back(*id);
  }
  return spec;
}

}  // namespace wiremul
