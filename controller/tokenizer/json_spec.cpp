#include "controller/tokenizer/json_spec.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "controller/tokenizer/bpe.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

using nlohmann::json;

constexpr size_t kMaxPreTokenizers = 8;

[[noreturn]] void refuse_part(std::string_view part, std::string_view name) {
  throw InputError(
      "the {} '{}' is not supported; use a model with the byte-level BPE of GPT-2, SmolLM2, Llama 3, Qwen3 "
      "or GPT-OSS",
      part, name);
}

std::string type_of(const json& step) { return step.at("type").get<std::string>(); }

// A stage of the pipeline is null, one step, or a Sequence of steps under `key`.
void collect_steps(const json& stage, const char* key, std::vector<const json*>& steps) {
  if (stage.is_null()) return;
  if (type_of(stage) != "Sequence") return steps.push_back(&stage);
  for (const json& step : stage.at(key)) collect_steps(step, key, steps);
}

std::vector<const json*> steps_of(const json& document, const char* stage, const char* key) {
  std::vector<const json*> steps;
  collect_steps(json_member(document, stage), key, steps);
  return steps;
}

void check_model(const json& model) {
  // Early files, GPT-2's among them, name no type.
  const std::string type = model.value("type", model.contains("merges")   ? "BPE"
                                               : model.contains("unk_id") ? "Unigram"
                                                                          : "WordPiece");
  if (type != "BPE") refuse_part("tokenizer model", type);
  if (model.value("byte_fallback", false))
    refuse_part("tokenizer model", "SentencePiece BPE (byte_fallback)");
  for (const char* option : {"dropout", "continuing_subword_prefix", "end_of_word_suffix"})
    refuse_option(model, option);
}

void check_vocabulary(const json& model, const Vocabulary& vocabulary) {
  if (!model.at("vocab").is_object() || !model.at("merges").is_array()) {
    throw InputError("the tokenizer's vocab or merges are malformed; download the model again");
  }
  // With a token for every byte, nothing is ever unknown.
  for (int byte = 0; byte < 256; ++byte) {
    if (!vocabulary.find(spell(std::string(1, static_cast<char>(byte))))) refuse_option(model, "unk_token");
  }
}

SplitRule rule_of_split(const json& step) {
  const json& pattern = step.at("pattern");
  const auto rule = split_rule_for_pattern(pattern.value("Regex", ""));
  if (!rule) refuse_part("pre-tokenizer pattern", pattern.dump());
  // The known patterns leave no text between their matches, so these two mean the same.
  const auto behavior = step.at("behavior").get<std::string>();
  if (behavior != "Isolated" && !(behavior == "Removed" && step.value("invert", false))) {
    refuse_part("Split behavior", behavior);
  }
  return *rule;
}

std::vector<SplitRule> read_split_rules(const json& document) {
  const auto steps = steps_of(document, "pre_tokenizer", "pretokenizers");
  if (steps.size() > kMaxPreTokenizers) {
    throw InputError("the tokenizer is over the limit of {} pre-tokenizers", kMaxPreTokenizers);
  }
  std::vector<SplitRule> rules;
  for (const json* step : steps) {
    const std::string type = type_of(*step);
    if (type == "ByteLevel") {
      if (step != steps.back()) refuse_part("pre-tokenizer", "ByteLevel before another step");
      refuse_option(*step, "add_prefix_space");
      if (step->value("use_regex", true)) rules.push_back(SplitRule::gpt2);
      return rules;
    }
    if (type == "Split") {
      rules.push_back(rule_of_split(*step));
    } else if (type == "Digits" && step->value("individual_digits", false)) {
      rules.push_back(SplitRule::single_digits);
    } else {
      refuse_part("pre-tokenizer", type == "Digits" ? "Digits without individual_digits" : type);
    }
  }
  refuse_part("tokenizer model", "BPE without ByteLevel");
}

void read_template(const json& processor, TokenizerSpec& spec) {
  int sequences = 0;
  for (const json& piece : processor.at("single")) {
    if (piece.contains("Sequence")) {
      ++sequences;
      continue;
    }
    const auto name = piece.at("SpecialToken").at("id").get<std::string>();
    auto& side = sequences == 0 ? spec.prefix : spec.suffix;
    for (const json& id : processor.at("special_tokens").at(name).at("ids"))
      side.push_back(checked_token_id(id));
    if (std::ssize(side) > kMaxVocabulary) refuse_part("post-processor", "a template of millions of tokens");
  }
  if (sequences != 1) refuse_part("post-processor", "a template that does not hold the text once");
}

void read_post_processor(const json& document, TokenizerSpec& spec) {
  bool has_template = false;
  for (const json* step : steps_of(document, "post_processor", "processors")) {
    const std::string type = type_of(*step);
    if (type == "ByteLevel") continue;  // It changes only offsets.
    if (type != "TemplateProcessing" || std::exchange(has_template, true))
      refuse_part("post-processor", type);
    read_template(*step, spec);
  }
}

}  // namespace

const json& json_member(const json& object, std::string_view key) {
  static const json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

void refuse_option(const json& object, std::string_view option) {
  const json& value = json_member(object, option);
  const bool off = value.is_null() || value == false || value == 0 ||
                   (value.is_string() && value.get<std::string>().empty());
  if (!off) refuse_part("tokenizer option", option);
}

JsonSpecReader::JsonSpecReader(TokenizerDocument parsed)
    : spec_{std::move(parsed.vocabulary), std::move(parsed.merges)},
      next_id_(static_cast<int64_t>(spec_.vocabulary.count())) {
  const json& document = parsed.settings;
  const json& model = document.at("model");
  check_model(model);
  for (const json* step : steps_of(document, "normalizer", "normalizers")) {
    if (type_of(*step) != "NFC") refuse_part("normalizer", type_of(*step));
    spec_.nfc = true;
  }
  spec_.split_rules = read_split_rules(document);
  read_post_processor(document, spec_);
  for (const json* step : steps_of(document, "decoder", "decoders")) {
    if (type_of(*step) != "ByteLevel") refuse_part("decoder", type_of(*step));
  }
  check_vocabulary(model, spec_.vocabulary);
  spec_.ignore_merges = model.value("ignore_merges", false);
  for (const json& token : json_member(document, "added_tokens"))
    add_token(token, checked_token_id(token.at("id")));
}

int32_t JsonSpecReader::add_token(const json& token) {
  for (const char* option : {"lstrip", "rstrip", "single_word"}) refuse_option(token, option);
  const auto text = token.at("content").get<std::string>();
  const auto [entry, is_new] = added_index_.emplace(text, spec_.added_tokens.size());
  if (is_new) {
    const int32_t id = checked_token_id(spec_.vocabulary.find(text).value_or(next_id_));
    next_id_ = std::max<int64_t>(next_id_, id + 1);
    spec_.added_tokens.push_back({text, id});
  }
  AddedToken& added = spec_.added_tokens[entry->second];
  added.normalized = token.value("normalized", !token.value("special", false));
  return added.id;
}

void JsonSpecReader::add_token(const json& token, int64_t stated_id) {
  if (const int32_t id = add_token(token); id != stated_id) {
    throw InputError(
        "added token {} has the id {} but stands in place {}; save the tokenizer again with transformers",
        token["content"].dump(), stated_id, id);
  }
}

std::optional<int32_t> JsonSpecReader::added_id(const std::string& text) const {
  const auto found = added_index_.find(text);
  if (found == added_index_.end()) return std::nullopt;
  return spec_.added_tokens[found->second].id;
}

TokenizerSpec spec_from_json(std::string_view text) try {
  return std::move(JsonSpecReader(parse_tokenizer_document(text, "tokenizer.json")).spec());
} catch (const json::exception& error) {
  throw InputError("tokenizer.json is malformed ({}); download the model again", error.what());
}

}  // namespace wiremul
