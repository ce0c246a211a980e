#include "controller/serve/completion.h"

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>
#include <random>

#include "controller/model/ranking.h"
#include "controller/serve/metrics.h"
#include "controller/tokenizer/utf8.h"

namespace wiremul {
namespace {

using Json = nlohmann::json;

// OpenAI's spelling: a token that is not whole characters is "bytes:\xe2\x80".
std::string spell_token(std::string_view bytes) {
  if (Utf8Stream().push(bytes) == bytes) return std::string(bytes);
  std::string spelling = "bytes:";
  for (const char byte : bytes) spelling += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  return spelling;
}

double log_of_total(std::span<const float> logits) {
  const double best = *std::ranges::max_element(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - best);
  return best + std::log(total);
}

// One prompt's choice. It gathers what has come since the last take(): a stream's chunk, or all of it.
class ChoiceBuilder {
 public:
  ChoiceBuilder(const CompletionRequest& request, size_t index, const Tokenizer& tokenizer)
      : request_(request), index_(index), tokenizer_(tokenizer), prompt_(request.prompts[index]) {
    const std::string_view first = tokenizer.bytes(prompt_.tokens.front());
    const bool tokenizer_added_first = prompt_.text && !prompt_.text->starts_with(first);
    if (request.generation.predicts_prompt) add_logprobs(first, nullptr, nullptr);
    if (!tokenizer_added_first) pass_over(first);
    if (!request.generation.predicts_prompt) {
      for (const int32_t token : std::span(prompt_.tokens).subspan(1)) pass_over(tokenizer.bytes(token));
      tokens_seen_ = prompt_.tokens.size();
    }
    if (request.echo) text_ = prompt_text();
  }

  void add_text(std::string_view text) { text_ += text; }

  void add_token(int32_t token, std::span<const float> logits) {
    if (tokens_seen_++ >= prompt_.tokens.size()) token_ids_.push_back(token);
    if (!request_.logprobs) return;
    const double log_total = log_of_total(logits);
    std::vector<uint32_t> listed = largest_first(logits, *request_.logprobs);
    listed.push_back(token);
    Json best = Json::object();
    for (const uint32_t id : listed)
      best.emplace(spell_token(tokenizer_.bytes(static_cast<int32_t>(id))), logits[id] - log_total);
    add_logprobs(tokenizer_.bytes(token), logits[token] - log_total, std::move(best));
    pass_over(tokenizer_.bytes(token));
  }

  Json take(std::optional<Stop> stop) {
    Json choice{{"index", index_},
                {"text", std::exchange(text_, {})},
                {"logprobs", std::exchange(logprobs_, nullptr)},
                {"finish_reason", nullptr}};
    if (stop) choice["finish_reason"] = stop == Stop::length || stop == Stop::context ? "length" : "stop";
    if (request_.token_ids) choice["token_ids"] = std::exchange(token_ids_, {});
    return choice;
  }

 private:
  std::string prompt_text() const {
    if (prompt_.text) return *prompt_.text;
    Utf8Stream stream;
    std::string text;
    for (const int32_t token : prompt_.tokens) text += stream.push(tokenizer_.bytes(token));
    return text + stream.finish();
  }

  void add_logprobs(std::string_view bytes, Json logprob, Json best) {
    logprobs_["tokens"].push_back(spell_token(bytes));
    logprobs_["token_logprobs"].push_back(std::move(logprob));
    logprobs_["top_logprobs"].push_back(std::move(best));
    logprobs_["text_offset"].push_back(offset_);
  }

  void pass_over(std::string_view bytes) {
    const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
    offset_ += std::ranges::count_if(characters_.push(bytes), starts_character);
  }

  const CompletionRequest& request_;
  size_t index_;
  const Tokenizer& tokenizer_;
  const CompletionPrompt& prompt_;
  size_t tokens_seen_ = 1;  // Nothing predicts the first.
  Utf8Stream characters_;
  size_t offset_ = 0;  // In characters, from the start of the prompt.
  std::string text_;
  Json logprobs_;
  std::vector<int32_t> token_ids_;
};

void complete(const CompletionRequest& request, const ServedModel& served, ServiceMetrics& metrics,
              const Emit& emit) {
  std::random_device random;
  const Json heading{{"id", fmt::format("cmpl-{:08x}{:08x}{:08x}", random(), random(), random())},
                     {"object", "text_completion"},
                     {"created", std::time(nullptr)},
                     {"model", served.name}};
  const auto send = [&](Json choices, Json usage) {
    Json reply = heading;
    reply["choices"] = std::move(choices);
    reply["usage"] = std::move(usage);
    emit(request.stream ? server_sent_event(json_text(reply)) : json_text(reply));
  };

  Json choices = Json::array();
  size_t prompt_tokens = 0;
  size_t new_tokens = 0;
  GenerationRequest generation = request.generation;
  for (size_t index = 0; index < request.prompts.size(); ++index) {
    ChoiceBuilder choice(request, index, served.tokenizer);
    const auto on_token = [&](std::string_view text) {
      metrics.count_generated_token();
      choice.add_text(text);
      if (request.stream) send(Json::array({choice.take(std::nullopt)}), nullptr);
    };
    generation.prompt = request.prompts[index].tokens;
    metrics.count_prompt_tokens(generation.prompt.size());
    const Generation done = generate(
        served.model, served.tokenizer, generation,
        {.on_token = on_token, .on_prediction = std::bind_front(&ChoiceBuilder::add_token, &choice)});
    prompt_tokens += generation.prompt.size();
    new_tokens += done.tokens.size();
    choices.push_back(choice.take(done.stop));
    if (request.stream) send(std::exchange(choices, Json::array()), nullptr);
  }
  if (!request.stream || request.stream_usage) {
    send(std::move(choices), {{"prompt_tokens", prompt_tokens},
                              {"completion_tokens", new_tokens},
                              {"total_tokens", prompt_tokens + new_tokens}});
  }
}

}  // namespace

Work completion_work(CompletionRequest request, const ServedModel& served, ServiceMetrics& metrics) {
  const bool streams = request.stream;
  return {.content_type = streams ? "text/event-stream" : kJsonType,
          .streams = streams,
          .run = std::bind_front(complete, std::move(request), std::cref(served), std::ref(metrics))};
}

std::string model_json(const ServedModel& served) {
  return json_text({{"id", served.name},
                    {"object", "model"},
                    {"created", 0},
                    {"owned_by", "wiremul"},
                    {"max_model_len", served.model.info().context}});
}

}  // namespace wiremul
