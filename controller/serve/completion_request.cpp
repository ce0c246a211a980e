#include <nlohmann/json.hpp>

#include "controller/checkpoint/json_file.h"
#include "controller/serve/completion.h"
#include "controller/serve/fields.h"

namespace wiremul {
namespace {

constexpr size_t kMostPrompts = 64;
constexpr size_t kMostStopStrings = 64;
constexpr size_t kLongestStopString = 1024;
constexpr uint32_t kMostLogprobs = 20;
constexpr uint32_t kDefaultTokens = 16;

CompletionPrompt read_prompt(const nlohmann::json& value, const ServedModel& served) {
  const ModelInfo& info = served.model.info();
  CompletionPrompt prompt;
  if (value.is_string()) {
    const std::string& text = prompt.text.emplace(value.get<std::string>());
    // A BOS token alone is still an empty prompt.
    if (!text.empty()) prompt.tokens = served.tokenizer.encode(text);
  } else if (value.is_array()) {
    for (const nlohmann::json& id : value) {
      if (!id.is_number_unsigned() || id.get<uint64_t>() >= info.vocabulary)
        throw InputError("the prompt's token ids must be whole numbers from 0 to {}", info.vocabulary - 1);
      prompt.tokens.push_back(id.get<int32_t>());
    }
  } else {
    throw InputError("the prompt must be a string, a list of token ids, or a list of either");
  }
  check_prompt(prompt.tokens, info);
  return prompt;
}

std::vector<CompletionPrompt> read_prompts(RequestFields& fields, const ServedModel& served) {
  const nlohmann::json& value = fields.require("prompt");
  try {
    if (!value.is_array() || value.empty() || value.front().is_number()) return {read_prompt(value, served)};
    if (value.size() > kMostPrompts)
      throw InputError("a request may have at most {} prompts; split it", kMostPrompts);
    std::vector<CompletionPrompt> prompts;
    for (const nlohmann::json& one : value) prompts.push_back(read_prompt(one, served));
    return prompts;
  } catch (const InputError& error) {
    throw ApiError(400, "invalid_value", error.what(), "prompt");
  }
}

std::vector<std::string> read_stop_strings(RequestFields& fields) {
  const nlohmann::json* value = fields.find("stop");
  if (value == nullptr) return {};
  const auto usable = [](const nlohmann::json& stop) {
    if (!stop.is_string()) return false;
    const size_t bytes = stop.get_ref<const std::string&>().size();
    return bytes >= 1 && bytes <= kLongestStopString;
  };
  // A lone string iterates as a list of one.
  if (value->is_object() || value->size() > kMostStopStrings ||
      !std::all_of(value->begin(), value->end(), usable)) {
    fields.refuse("stop", fmt::format("must be a string of 1 to {} bytes, or a list of at most {} such",
                                      kLongestStopString, kMostStopStrings));
  }
  if (value->is_string()) return {value->get<std::string>()};
  return value->get<std::vector<std::string>>();
}

SamplerOptions read_sampling(RequestFields& fields) {
  const nlohmann::json* seed = fields.find("seed");
  if (seed != nullptr && !seed->is_number_integer())
    fields.refuse("seed", "must be a whole number of 64 bits");
  const auto temperature = fields.number("temperature", 0, 1000);
  const uint32_t top_k = fields.count("top_k", INT32_MAX).value_or(0);
  // The best token always stays, so a top-p of zero means the same as any tiny one.
  const double top_p = std::max(fields.number("top_p", 0, 1).value_or(1), 1e-9);
  return choose_sampling(temperature, top_k, top_p,
                         seed != nullptr ? std::optional(seed->get<uint64_t>()) : std::nullopt);
}

bool read_stream_usage(RequestFields& fields) {
  const nlohmann::json* value = fields.find("stream_options");
  if (value == nullptr) return false;
  if (!value->is_object()) fields.refuse("stream_options", "must be an object");
  RequestFields options(*value, "stream_options.");
  const bool usage = options.flag("include_usage");
  options.allow_only("include_obfuscation", false);
  options.finish();
  return usage;
}

}  // namespace

void require_served_model(std::string_view name, const ServedModel& served) {
  if (name == served.name || served.name.ends_with(fmt::format("/{}", name))) return;
  throw ApiError(404, "model_not_found",
                 fmt::format("this service has only the model \"{}\"; ask for that one", served.name),
                 "model");
}

CompletionRequest parse_completion_request(std::string_view body, const ServedModel& served) {
  const nlohmann::json document = parse_json(body, "the request", body.size());
  RequestFields fields(document);
  if (const auto name = fields.text("model")) require_served_model(*name, served);
  CompletionRequest request;
  request.logprobs = fields.count("logprobs", kMostLogprobs);
  request.echo = fields.flag("echo");
  request.stream = fields.flag("stream");
  request.stream_usage = read_stream_usage(fields);
  request.token_ids = fields.flag("return_token_ids");
  request.generation = {.most_tokens = fields.count("max_tokens", INT32_MAX).value_or(kDefaultTokens),
                        .sampling = read_sampling(fields),
                        .stop_strings = read_stop_strings(fields),
                        .predicts_prompt = request.echo && request.logprobs.has_value()};
  fields.text("user");  // A label for the provider's records, which changes no result.
  fields.allow_only("n", 1);
  fields.allow_only("best_of", 1);
  fields.allow_only("frequency_penalty", 0);
  fields.allow_only("presence_penalty", 0);
  fields.allow_only("logit_bias", nlohmann::json::object());
  fields.allow_only("suffix", "");
  fields.find("prompt");
  fields.finish();
  request.prompts = read_prompts(fields, served);
  return request;
}

}  // namespace wiremul
