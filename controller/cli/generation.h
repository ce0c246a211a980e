#pragma once

#include <functional>
#include <string>
#include <vector>

#include "controller/model/model.h"
#include "controller/model/sampler.h"
#include "controller/tokenizer/tokenizer.h"

namespace wiremul {

struct GenerationRequest {
  std::vector<int32_t> prompt;
  uint32_t most_tokens = 1;
  SamplerOptions sampling;
  bool stops_at_end_token = true;
};

// Either may be empty.
struct GenerationEvents {
  // After the model has taken in some tokens: a batch of the prompt, or one that it generated.
  std::function<void(std::span<const int32_t>)> on_forward;
  // After each new token, with the valid UTF-8 that it completes, which may be nothing.
  std::function<void(std::string_view text)> on_token;
};

enum class Stop : uint8_t { length, end_token, context };

struct Generation {
  std::vector<int32_t> tokens;  // An end token is among them, but not in the text.
  std::string text;
  Stop stop = Stop::length;
};

// An empty prompt, or one that does not fit the context, is an InputError.
void check_prompt(std::span<const int32_t> prompt, const ModelInfo& model);

// Continues a prompt from an empty KV cache.
Generation generate(Model& model, const Tokenizer& tokenizer, const GenerationRequest& request,
                    const GenerationEvents& events);

}  // namespace wiremul
