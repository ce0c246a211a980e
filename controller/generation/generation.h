#pragma once

#include <functional>
#include <optional>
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
  std::vector<std::string> stop_strings;  // None is empty. The text ends before the first that appears.
  bool predicts_prompt = false;           // on_prediction also hears of the prompt's tokens after the first.
};

// Any may be empty.
struct GenerationEvents {
  // After the model has taken in some tokens: a batch of the prompt, or one that it generated.
  std::function<void(std::span<const int32_t>)> on_forward;
  // After each new token, with the valid UTF-8 that it completes, which may be nothing.
  // Text that may be the start of a stop string comes later.
  std::function<void(std::string_view text)> on_token;
  // A token and the logits that came before it. For a new token, it comes before on_token.
  std::function<void(int32_t token, std::span<const float> logits)> on_prediction;
};

enum class Stop : uint8_t { length, end_token, context, stop_string };

struct Generation {
  std::vector<int32_t> tokens;  // An end token is among them, but not in the text.
  std::string text;
  Stop stop = Stop::length;
};

// Greedy, unless there is a temperature, a top-k or a top-p. Without a seed, a random one.
SamplerOptions choose_sampling(std::optional<double> temperature, uint32_t top_k, double top_p,
                               std::optional<uint64_t> seed);

// An empty prompt, or one that does not fit the context, is an InputError.
void check_prompt(std::span<const int32_t> prompt, const ModelInfo& model);

// Continues a prompt from an empty KV cache.
Generation generate(Model& model, const Tokenizer& tokenizer, const GenerationRequest& request,
                    const GenerationEvents& events);

}  // namespace wiremul
