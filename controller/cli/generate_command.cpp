#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>

#include "controller/cli/commands.h"
#include "controller/cli/float_twin.h"
#include "controller/cli/progress.h"
#include "controller/cli/teamwork.h"
#include "controller/generation/generation.h"
#include "controller/tokenizer/utf8.h"

namespace wiremul {
namespace {

GenerationRequest request_for(const GenerateOptions& options, Inference& inference) {
  require_utf8(options.prompt, "the prompt");
  GenerationRequest request{
      .most_tokens = options.tokens,
      .sampling = choose_sampling(options.temperature, options.top_k, options.top_p, options.seed),
      .stops_at_end_token = !inference.session().dry()};
  // A BOS token alone is still an empty prompt.
  if (!options.prompt.empty()) request.prompt = inference.encode(options.prompt);
  check_prompt(request.prompt, inference.model().info());
  agree_on_inference(inference, request.prompt);
  if (Team* team = Team::current()) {
    SamplerOptions& sampling = request.sampling;
    team->require_same("sampling options or number of tokens",
                       digest_of_numbers(options.tokens, sampling.temperature, sampling.top_k, sampling.top_p,
                                         options.seed.value_or(0)));
    sampling.seed = team->ranks().gather(sampling.seed).front();
  }
  return request;
}

void report_generation(Report& report, const GenerationRequest& request, const Generation& generation) {
  constexpr std::array kStopNames{"length", "end_token", "context", "stop_string"};
  report.set("text", generation.text);
  report.set("tokens", generation.tokens);
  report.set("stop", std::string(kStopNames.at(static_cast<size_t>(generation.stop))));
  if (request.sampling.temperature > 0) {
    report.set("seed", request.sampling.seed);
    report.summarise("seed", std::to_string(request.sampling.seed));
  }
}

}  // namespace

void run_generate(const GenerateOptions& options, Report& report) {
  const auto team = join_team("generate", report);
  Inference inference(options.inference);
  Session& session = inference.session();
  Model& model = inference.model();
  const GenerationRequest request = request_for(options, inference);
  std::optional<FloatTwin> twin;
  if (options.inference.layer_statistics && Team::leads()) twin.emplace(inference);
  session.start();

  // On a terminal the text shows its own progress, and reads better after its prompt.
  const bool watched = !report.json() && !session.dry() && ::isatty(STDOUT_FILENO) != 0;
  std::optional<Progress> progress(std::in_place, "prompt", request.prompt.size());
  model.observe([&](uint32_t layer, std::span<const float> hidden) {
    if (progress)
      progress->advance(static_cast<double>(hidden.size()) / model.info().width / model.info().layers);
    if (twin) twin->expect(layer, hidden);
  });

  std::optional<Traffic> after_prompt;
  const auto on_forward = [&](std::span<const int32_t> tokens) {
    if (twin) twin->model().forward(tokens, Logits::none);
  };
  const auto on_token = [&](std::string_view text) {
    if (!after_prompt) {
      after_prompt = session.traffic();
      progress.reset();
      // mpirun gives its ranks a terminal even when its own output goes to a file.
      if (watched && !team) report.print(options.prompt);
      if (!watched)
        progress.emplace("generating", std::min(options.tokens - 1, model.info().context - model.position()));
    }
    if (!session.dry()) report.print(text);
  };
  const Generation generation = generate(model, inference.tokenizer(), request, {on_forward, on_token});
  progress.reset();

  report.set("prompt_tokens", request.prompt);
  if (!session.dry()) {
    report.print("\n");
    report_generation(report, request, generation);
  }
  if (generation.stop == Stop::context) {
    spdlog::warn("stopped after {} tokens: the context of {} is full", generation.tokens.size(),
                 model.info().context);
  }
  // The prompt's own pass gives the first token.
  const uint64_t steps = generation.tokens.size() - 1;
  inference.finish(
      report, steps > 0
                  ? TokenWork{steps, traffic_between(after_prompt.value_or(Traffic{}), session.traffic()),
                              "after the prompt"}
                  : TokenWork{request.prompt.size(), session.traffic(), "of the prompt"});
  if (twin) twin->report_layers(report);
}

}  // namespace wiremul
