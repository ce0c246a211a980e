#include "controller/cli/generation.h"

#include <algorithm>

#include "controller/tokenizer/utf8.h"
#include "shared/base/error.h"

namespace wiremul {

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
  std::vector<float> logits(model.info().vocabulary);
  const auto forward = [&](std::span<const int32_t> tokens) {
    while (!tokens.empty()) {
      const std::span batch = tokens.first(std::min<size_t>(tokens.size(), Model::kBatchTokens));
      tokens = tokens.subspan(batch.size());
      model.forward(batch, tokens.empty() ? Logits::last : Logits::none, logits);
      if (events.on_forward) events.on_forward(batch);
    }
  };

  model.reset();
  forward(request.prompt);
  Generation generation;
  Utf8Stream stream;
  while (true) {
    const int32_t token = generation.tokens.emplace_back(sampler.pick(logits));
    const bool ended =
        request.stops_at_end_token && std::ranges::binary_search(tokenizer.end_tokens(), token);
    const bool enough = generation.tokens.size() >= request.most_tokens;
    const bool last = ended || enough || model.position() == model.info().context;

    std::string text = ended ? "" : stream.push(tokenizer.bytes(token));
    if (last) text += stream.finish();
    generation.text += text;
    if (events.on_token) events.on_token(text);
    if (last) {
      generation.stop = ended ? Stop::end_token : enough ? Stop::length : Stop::context;
      return generation;
    }
    forward({&token, 1});
  }
}

}  // namespace wiremul
