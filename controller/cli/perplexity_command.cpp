#include <spdlog/spdlog.h>

#include "controller/checkpoint/npy.h"
#include "controller/cli/commands.h"
#include "controller/cli/float_twin.h"
#include "controller/cli/inputs.h"
#include "controller/cli/progress.h"
#include "controller/cli/scores.h"
#include "controller/cli/teamwork.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

std::vector<int32_t> tokens_to_score(const PerplexityOptions& options, std::string_view text,
                                     const Inference& inference) {
  std::vector<int32_t> tokens = inference.encode(text);
  if (options.max_tokens && tokens.size() > *options.max_tokens) tokens.resize(*options.max_tokens);
  if (tokens.size() < 2) {
    throw InputError("perplexity needs at least 2 tokens, and {} has {}; give a longer text",
                     options.file.string(), tokens.size());
  }
  return tokens;
}

void report_scores(Report& report, const Scores& scores, size_t tokens) {
  report.set("perplexity", scores.perplexity());
  report.set("reference_perplexity", scores.reference_perplexity());
  report.set("kl", scores.divergence());
  report.set("top1_agreement", scores.top1_agreement());
  report.print(
      fmt::format("perplexity {:.4f} over {} tokens\nfloat reference: perplexity {:.4f}, KL {:.3g}, top-1 "
                  "agreement {:.1f}%\n",
                  scores.perplexity(), tokens, scores.reference_perplexity(), scores.divergence(),
                  100 * scores.top1_agreement()));
}

}  // namespace

void run_perplexity(const PerplexityOptions& options, Report& report) {
  const auto team = join_team("perplexity", report);
  const std::string text = read_text(options.file);
  Inference inference(options.inference);
  Session& session = inference.session();
  Model& model = inference.model();
  const ModelInfo& info = model.info();
  const std::vector<int32_t> tokens = tokens_to_score(options, text, inference);
  agree_on_inference(inference, tokens);
  // The float reference reads all of the weights, so only one rank runs it.
  const bool scores_text = !session.dry() && Team::leads();
  std::optional<NpyWriter<float>> file;
  if (options.logits && scores_text)
    file.emplace(*options.logits, std::vector<uint64_t>{tokens.size(), info.vocabulary});
  if (tokens.size() > info.context) {
    spdlog::info("{} tokens are scored in windows of {}, each from an empty context", tokens.size(),
                 info.context);
  }
  FloatTwin twin(inference);
  session.start();

  std::optional<Progress> progress(std::in_place, "perplexity", tokens.size());
  model.observe([&](uint32_t layer, std::span<const float> hidden) {
    if (progress) progress->advance(static_cast<double>(hidden.size()) / info.width / info.layers);
    if (options.inference.layer_statistics && Team::leads()) twin.expect(layer, hidden);
  });

  Scores scores;
  std::vector<float> logits, reference;
  for (size_t first = 0, count = 0; first < tokens.size(); first += count) {
    if (model.position() == info.context) {
      model.reset();
      twin.model().reset();
    }
    count = std::min<size_t>({Model::kBatchTokens, info.context - model.position(), tokens.size() - first});
    const std::span batch = std::span(tokens).subspan(first, count);
    logits.resize(count * info.vocabulary);
    model.forward(batch, Logits::all, logits);
    if (!scores_text) continue;

    if (file) file->write(logits);
    reference.resize(logits.size());
    twin.model().forward(batch, Logits::all, reference);
    for (size_t k = 0; k < count; ++k) {
      const auto row = [&](std::span<const float> rows) {
        return rows.subspan(k * info.vocabulary, info.vocabulary);
      };
      const size_t next = first + k + 1;
      scores.add(row(logits), row(reference),
                 next < tokens.size() ? std::optional(tokens[next]) : std::nullopt);
    }
  }
  progress.reset();

  inference.finish(report, {tokens.size(), session.traffic(), "of the text"});
  if (!Team::leads()) return;
  report.set("tokens", tokens);
  if (options.inference.layer_statistics) twin.report_layers(report);
  if (!session.dry()) report_scores(report, scores, tokens.size());
  if (file) file->commit();
}

}  // namespace wiremul
