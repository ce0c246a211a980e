#include "controller/generation/generation.h"

#include <algorithm>
#include <random>

#include "controller/generation/stop_strings.h"
#include "controller/tokenizer/utf8.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

// Returns the logits after its last token.
std::vector<float> run_prompt(Model& model, const GenerationRequest& request,
                              const GenerationEvents& events) {
  const std::span prompt = request.prompt;
  const size_t vocabulary = model.info().vocabulary;
  const bool all = request.predicts_prompt && events.on_prediction;
  std::vector<float> logits;
  model.reset();
  for (size_t first = 0; first < prompt.size(); first += Model::kBatchTokens) {
    const std::span batch =
        prompt.subspan(first, std::min<size_t>(prompt.size() - first, Model::kBatchTokens));
    const bool last = first + batch.size() == prompt.size();
    logits.resize((all ? batch.size() : 1) * vocabulary);
    model.forward(batch, all ? Logits::all : last ? Logits::last : Logits::none, logits);
    if (events.on_forward) events.on_forward(batch);
    for (size_t k = 0; all && k < batch.size() && first + k + 1 < prompt.size(); ++k)
      events.on_prediction(prompt[first + k + 1], std::span(logits).subspan(k * vocabulary, vocabulary));
  }
  return {logits.end() - static_cast<ptrdiff_t>(vocabulary), logits.end()};
}

}  // namespace

SamplerOptions choose_sampling(std::optional<double> temperature, uint32_t top_k, double top_p,
                               std::optional<uint64_t> seed) {
  return {.temperature = temperature.value_or(top_k != 0 || top_p < 1 ? 1 : 0),
          .top_k = top_k,
          .top_p = top_p,
          .seed = seed ? *seed : std::random_device()()};
}

void check_prompt(std::span<const int32_t> prompt, const ModelInfo& model) {
  if (prompt.empty()) throw InputError("the prompt is empty; give some text to continue");
  if (prompt.size() > model.context) {
    throw InputError("the prompt has {} tokens, but the context holds {}; shorten it{}", prompt.size(),
                     model.context, prompt.size() <= model.trained_context ? ", or raise --context" : "");
  }
}

Generation generate(Model& model, const Tokenizer& tokenizer, const GenerationRequest& request,
                    const GenerationEvents& events) {
  check_prompt(request.prompt, model.info());
  Sampler sampler(request.sampling);
  std::vector<float> logits = run_prompt(model, request, events);
  Generation generation;
  if (request.most_tokens == 0) return generation;

  Utf8Stream stream;
  StopStrings stops(request.stop_strings);
  while (true) {
    const int32_t token = generation.tokens.emplace_back(sampler.pick(logits));
    if (events.on_prediction) events.on_prediction(token, logits);
    const bool ended =
        request.stops_at_end_token && std::ranges::binary_search(tokenizer.end_tokens(), token);
    const bool enough = generation.tokens.size() >= request.most_tokens;
    const bool last = ended || enough || model.position() == model.info().context;

    std::string text = ended ? "" : stream.push(tokenizer.bytes(token));
    if (last) text += stream.finish();
    text = stops.push(text);
    if (last) text += stops.finish();
    generation.text += text;
    if (events.on_token) events.on_token(text);
    if (stops.found()) {
      generation.stop = Stop::stop_string;
      return generation;
    }
    if (last) {
      generation.stop = ended ? Stop::end_token : enough ? Stop::length : Stop::context;
      return generation;
    }
    model.forward({&token, 1}, Logits::last, logits);
    if (events.on_forward) events.on_forward({&token, 1});
  }
}

}  // namespace wiremul
