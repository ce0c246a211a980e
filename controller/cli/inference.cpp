#include "controller/cli/inference.h"

#include <algorithm>

#include "controller/cli/inputs.h"
#include "shared/base/error.h"

namespace wiremul {

Inference::Inference(const InferenceOptions& options)
    : session_(options.run),
      name_(chosen_model(options.model, session_.config())),
      preset_(options.precision.preset.value_or(session_.config().model.precision)),
      precision_(options.precision.resolve(preset_)),
      checkpoint_(open_checkpoint(fetch_model(name_, ModelFiles::everything, options.on_download))),
      tokenizer_(load_tokenizer(checkpoint_)),
      calculator_(session_, precision_),
      dry_calculator_(session_, precision_),
      model_(checkpoint_, session_.dry() ? static_cast<Calculator&>(dry_calculator_) : calculator_,
             {.context = options.context != 0 ? options.context : session_.config().model.context,
              .average_experts = options.average_experts,
              .lookup_tables = precision_.paper}) {}

std::vector<int32_t> Inference::encode(std::string_view text) const {
  std::vector<int32_t> tokens = tokenizer_.encode(text);
  const uint32_t vocabulary = model_.info().vocabulary;
  const auto unknown = std::ranges::find_if(tokens, [&](uint32_t token) { return token >= vocabulary; });
  if (unknown != tokens.end()) {
    throw InputError("the tokenizer gives token {}, but the model has only {}; use the model's own tokenizer",
                     *unknown, vocabulary);
  }
  return tokens;
}

void Inference::finish(Report& report, const TokenWork& work) {
  session_.finish(report, work);
  const double share =
      (session_.dry() ? dry_calculator_.additions() : calculator_.additions()).network_share();
  report.set("network_share", share);
  report.summarise(
      "additions",
      share == 1
          ? "100% of the model's on the network"
          : fmt::format("{:.3f}% of the model's on the network, the small sums on the host", 100 * share));
  report.set("precision", std::string(name_of(preset_)));
  report.set("head", std::string(precision_.shortlist ? "shortlist" : "full"));
  report.summarise("precision",
                   fmt::format("{}{}{}", name_of(preset_),
                               precision_.paper ? " (for comparison only: its output is noise)" : "",
                               precision_.shortlist ? ", with a shortlist head" : ""));
}

}  // namespace wiremul
