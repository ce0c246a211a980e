// What transformers makes of a folder: tokenizer.json, amended by the files beside it.

#include <nlohmann/json.hpp>
#include <sstream>

#include "controller/checkpoint/json_file.h"
#include "controller/tokenizer/json_spec.h"
#include "shared/base/error.h"
#include "shared/base/files.h"
#include "shared/base/text.h"

namespace wiremul {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

json read_optional_json(const fs::path& path) {
  return fs::exists(path) ? read_json_file(path) : json::object();
}

bool has_class(const json& config, std::string_view prefix) {
  const json& name = json_member(config, "tokenizer_class");
  return name.is_string() && name.get<std::string>().starts_with(prefix);
}

std::vector<std::string> read_merges(const fs::path& path) {
  std::istringstream lines(read_file(path, kJsonByteLimit));
  std::vector<std::string> merges;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r')) line.pop_back();
    line = without_byte_order_mark(line);
    if (!line.empty() && !line.starts_with("#version")) merges.push_back(std::move(line));
  }
  return merges;
}

// The tokenizer.json that vocab.json and merges.txt stand for. They do not say how to split text, so they
// are enough only for GPT-2's tokenizer.
TokenizerDocument document_from_vocabulary(const fs::path& folder, const json& config) {
  if (fs::exists(folder / "tokenizer.model")) {
    throw InputError(
        "{} has a SentencePiece tokenizer, which is not supported; use a model with byte-level BPE",
        folder.string());
  }
  if (!fs::exists(folder / "vocab.json") || !fs::exists(folder / "merges.txt")) {
    throw InputError("{} has no tokenizer.json, nor vocab.json and merges.txt; add the model's tokenizer",
                     folder.string());
  }
  const std::string kind =
      config.value("tokenizer_class", read_optional_json(folder / "config.json").value("model_type", "gpt2"));
  if (kind != "gpt2" && !has_class(config, "GPT2Tokenizer")) {
    throw InputError("the tokenizer '{}' is not supported from vocab.json alone; add its tokenizer.json",
                     kind);
  }
  TokenizerDocument document{
      .settings =
          json::parse(R"({"pre_tokenizer": {"type": "ByteLevel"}, "model": {"vocab": {}, "merges": []}})"),
      .merges = read_merges(folder / "merges.txt")};
  const json vocabulary = read_json_file(folder / "vocab.json");
  for (const auto& [token, id] : vocabulary.get_ref<const json::object_t&>())
    document.vocabulary.add(token, checked_token_id(id));
  return document;
}

json read_tokenizer_config(const fs::path& folder) {
  json config = read_optional_json(folder / "tokenizer_config.json");
  for (const char* option : {"add_prefix_space", "split_special_tokens"}) refuse_option(config, option);
  if (config.contains("added_tokens_decoder")) return config;

  // Folders from before 2024 keep the same facts in two more files.
  config.update(read_optional_json(folder / "special_tokens_map.json"));
  if (!fs::exists(folder / "tokenizer.json")) {
    const json added = read_optional_json(folder / "added_tokens.json");
    for (const auto& [text, id] : added.items())
      config["added_tokens_decoder"][id.dump()] = {{"content", text}};
  }
  return config;
}

// `token` is its text, or an object that holds it.
int32_t special_token_id(JsonSpecReader& reader, const json& token) {
  json entry = token.is_string() ? json{{"content", token}} : token;
  entry["special"] = true;
  const auto known = reader.added_id(entry.at("content").get<std::string>());
  return known ? *known : reader.add_token(entry);
}

void add_configured_tokens(JsonSpecReader& reader, const json& config) {
  std::map<int64_t, const json*> by_id;
  for (const auto& [id, token] : json_member(config, "added_tokens_decoder").items()) {
    by_id[checked_token_id(parse_json(id, "a key of added_tokens_decoder"))] = &token;
  }
  for (const auto& [id, token] : by_id) reader.add_token(*token, id);

  for (const char* role :
       {"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"}) {
    if (const json& token = json_member(config, role); !token.is_null()) special_token_id(reader, token);
  }
  for (const json& token : json_member(config, "additional_special_tokens")) special_token_id(reader, token);
}

std::vector<int64_t> read_end_tokens(const fs::path& folder, JsonSpecReader& reader, const json& config) {
  for (const char* file : {"generation_config.json", "config.json"}) {
    const json settings = read_optional_json(folder / file);
    const json& ids = json_member(settings, "eos_token_id");
    if (!ids.is_null()) return (ids.is_array() ? ids : json::array({ids})).get<std::vector<int64_t>>();
  }
  const json& token = json_member(config, "eos_token");
  if (token.is_null()) return {};
  return {special_token_id(reader, token)};
}

}  // namespace

TokenizerSpec spec_from_folder(const fs::path& folder) try {
  json config = read_tokenizer_config(folder);
  const fs::path file = folder / "tokenizer.json";
  const bool is_legacy = !fs::exists(file);
  if (is_legacy) {
    for (const char* role : {"bos_token", "eos_token", "unk_token"}) config.emplace(role, "<|endoftext|>");
  }
  JsonSpecReader reader(is_legacy ? document_from_vocabulary(folder, config)
                                  : parse_tokenizer_document(read_file(file, kJsonByteLimit), file.string()));
  add_configured_tokens(reader, config);

  // Only in these two cases does transformers let add_bos_token overrule the post-processor.
  const bool is_llama_class = has_class(config, "LlamaTokenizer");
  const auto tokens_for = [&](const char* option, bool otherwise, const char* role) {
    std::vector<int64_t> ids;
    if (config.value(option, otherwise)) ids.push_back(special_token_id(reader, config.at(role)));
    return ids;
  };
  TokenizerSpec& spec = reader.spec();
  if (is_legacy || is_llama_class) spec.prefix = tokens_for("add_bos_token", is_llama_class, "bos_token");
  if (is_llama_class) spec.suffix = tokens_for("add_eos_token", false, "eos_token");
  spec.end_tokens = read_end_tokens(folder, reader, config);
  return std::move(spec);
} catch (const json::exception& error) {
  throw InputError("the tokenizer in {} is malformed ({}); download the model again", folder.string(),
                   error.what());
}

}  // namespace wiremul
