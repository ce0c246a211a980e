#include "controller/cli/teamwork.h"

#include <algorithm>

#include "shared/base/error.h"

namespace wiremul {
namespace {

// Reading all of the weights is what a team is there to avoid.
constexpr size_t kSampledBytes = 1024;

Digest digest_of_model(const Checkpoint& checkpoint, const ModelInfo& info) {
  Digest digest = digest_of_numbers(info.vocabulary, info.layers, info.width);
  for (const auto& [name, tensor] : checkpoint.tensors) {
    digest.add_text(name);
    digest.add_text(tensor.type_name);
    digest.add_bytes(std::as_bytes(std::span(tensor.shape)));
    const size_t sampled = std::min(tensor.bytes.size(), kSampledBytes);
    digest.add_bytes(tensor.bytes.first(sampled));
    digest.add_bytes(tensor.bytes.last(sampled));
  }
  return digest;
}

Digest digest_of_precision(const Precision& precision) {
  return digest_of_numbers(precision.units, precision.attention_units, precision.router_units,
                           precision.head_units, precision.threshold, precision.down_threshold,
                           precision.gelu_threshold, precision.paper, precision.shortlist,
                           precision.shortlist_threshold, precision.shortlist_rows,
                           precision.small_sums_on_host);
}

Digest digest_of_bytes(std::span<const std::byte> bytes) {
  Digest digest;
  digest.add_bytes(bytes);
  return digest;
}

}  // namespace

std::unique_ptr<Team> join_team(std::string_view command, Report& report) {
  std::unique_ptr<Team> team = Team::form(command);
  if (!Team::leads()) report.silence();
  if (team) {
    report.set("ranks", static_cast<uint64_t>(team->ranks().size()));
    report.summarise("ranks", fmt::format("{}, each with a share of the columns", team->ranks().size()));
  }
  return team;
}

void agree_on_inference(Inference& inference, std::span<const int32_t> tokens) {
  Team* team = Team::current();
  if (!team) return;
  const ModelInfo& info = inference.model().info();
  team->require_same("model", digest_of_model(inference.checkpoint(), info));
  team->require_same("context", digest_of_numbers(info.context));
  team->require_same("precision", digest_of_precision(inference.precision()));
  team->require_same("prompt or text", digest_of_bytes(std::as_bytes(tokens)));
  team->split(inference.checkpoint().files);
}

void agree_on_matmul(const MatmulOptions& options) {
  Team* team = Team::current();
  if (!team) return;
  if (options.weights_in_switch)
    throw InputError("with --weights switch, ranks have no weights to share; run it without mpirun");
  team->require_same("W", digest_of_bytes(Mapping::of_file(options.w)->bytes()));
  team->require_same("X", digest_of_bytes(Mapping::of_file(options.x)->bytes()));
  team->require_same("precision", digest_of_precision(options.precision.resolve()));
}

}  // namespace wiremul
