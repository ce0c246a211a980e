// /v1/completions and /v1/models, as OpenAI defines them.
#pragma once

#include <optional>

#include "controller/generation/generation.h"
#include "controller/serve/api.h"

namespace wiremul {

class ServiceMetrics;

// Only the pipeline's thread may run the model.
struct ServedModel {
  std::string name;
  Model& model;
  const Tokenizer& tokenizer;
};

struct CompletionPrompt {
  std::vector<int32_t> tokens;
  std::optional<std::string> text;  // If it came as text.
};

struct CompletionRequest {
  std::vector<CompletionPrompt> prompts;  // Each gives one choice.
  GenerationRequest generation;           // Without its prompt.
  std::optional<uint32_t> logprobs;
  bool echo = false;
  bool stream = false;
  bool stream_usage = false;
  bool token_ids = false;
};

// An ApiError unless `name` is the model's, or the last part of it.
void require_served_model(std::string_view name, const ServedModel& served);
CompletionRequest parse_completion_request(std::string_view body, const ServedModel& served);
Work completion_work(CompletionRequest request, const ServedModel& served, ServiceMetrics& metrics);

std::string model_json(const ServedModel& served);

}  // namespace wiremul
