#include "controller/model/architectures/rope_settings.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wiremul {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;

// transformers 5 renamed rope_scaling to rope_parameters, and moved rope_theta into it.
std::string rope_section(const ModelSettings& settings) {
  return settings.has({"rope_scaling"}) ? "rope_scaling" : "rope_parameters";
}

Name scaling_name(const ModelSettings& settings, const std::string& folder, const std::string& gguf = "") {
  return {folder.empty() ? "" : rope_section(settings) + "." + folder,
          gguf.empty() ? "" : "rope.scaling." + gguf};
}

double read_base(const ModelSettings& settings, double fallback) {
  Name name{"rope_theta", "rope.freq_base"};
  for (const Name& inner : {Name{"rope_parameters.rope_theta"}, Name{"rope_scaling.rope_theta"}}) {
    if (settings.has(inner)) name = inner;
  }
  const double base = settings.positive(name, fallback);
  if (base <= 1) settings.refuse(name, "it must be more than 1");
  return base;
}

// A pair's frequency: its own where `kept` is 1 or more, divided by `factor` where it is 0 or less.
double blend_frequency(double frequency, double factor, double kept) {
  return std::lerp(frequency / factor, frequency, std::clamp(kept, 0.0, 1.0));
}

// Pairs that turn often within the original context keep their frequency.
void scale_as_llama3(const ModelSettings& settings, std::vector<double>& frequencies) {
  const Name high_name = scaling_name(settings, "high_freq_factor");
  const double factor = settings.positive(scaling_name(settings, "factor"));
  const double low = settings.positive(scaling_name(settings, "low_freq_factor"));
  const double high = settings.positive(high_name);
  const double context = settings.count(scaling_name(settings, "original_max_position_embeddings"));
  if (high < low) settings.refuse(high_name, "it must not be below low_freq_factor");
  for (double& frequency : frequencies) {
    const double turns = context * frequency / kFullTurn;
    frequency = blend_frequency(frequency, factor, turns >= high ? 1 : (turns - low) / (high - low));
  }
}

// Likewise, but the ramp is linear in a pair's index. Returns the magnitude.
double scale_as_yarn(const ModelSettings& settings, const RopeDefaults& defaults, double base,
                     uint32_t trained_context, std::vector<double>& frequencies) {
  settings.allow_only(scaling_name(settings, "mscale", "yarn_log_multiplier"), {0.0});
  settings.allow_only(scaling_name(settings, "mscale_all_dim", "yarn_attn_factor"), {});
  settings.allow_only(scaling_name(settings, "", "yarn_ext_factor"), {1.0});
  settings.allow_only({"original_max_position_embeddings"}, {});
  const double factor = settings.positive(scaling_name(settings, "factor", "factor"));
  const double context = settings.count(
      scaling_name(settings, "original_max_position_embeddings", "original_context_length"), trained_context);
  const auto pairs = static_cast<double>(frequencies.size());
  const auto pair_that_turns = [&](const std::string& key, double fallback) {
    const double turns = settings.positive(scaling_name(settings, key, "yarn_" + key), fallback);
    return pairs * std::log(context / (turns * kFullTurn)) / std::log(base);
  };
  const bool whole = settings.flag(scaling_name(settings, "truncate"), defaults.whole_ramp_ends);
  const double fast = pair_that_turns("beta_fast", 32);
  const double slow = pair_that_turns("beta_slow", 1);
  const double first = std::max(whole ? std::floor(fast) : fast, 0.0);
  const double last = std::min(whole ? std::ceil(slow) : slow, 2 * pairs - 1);
  const double length = last == first ? 0.001 : last - first;
  for (size_t pair = 0; pair < frequencies.size(); ++pair) {
    frequencies[pair] =
        blend_frequency(frequencies[pair], factor, 1 - (static_cast<double>(pair) - first) / length);
  }
  return settings.positive(scaling_name(settings, "attention_factor"),
                           1 + 0.1 * std::log(std::max(factor, 1.0)));
}

// GGUF carries Llama 3's scaling as a divisor for each pair.
void apply_stored_divisors(TensorReader& tensors, std::vector<double>& frequencies) {
  const Name name{"rope_freqs.weight", "rope_freqs.weight"};
  if (!tensors.has(name)) return;
  const std::vector<float> divisors = tensors.vector(name, frequencies.size());
  for (size_t pair = 0; pair < frequencies.size(); ++pair) frequencies[pair] /= divisors[pair];
}

}  // namespace

Rope load_rope(const ModelSettings& settings, TensorReader& tensors, const RopeDefaults& defaults,
               uint32_t head_width, uint32_t trained_context) {
  settings.allow_only({"partial_rotary_factor", "rope.scale_linear"}, {1.0});
  settings.allow_only(scaling_name(settings, "partial_rotary_factor", "attn_factor"), {1.0});
  settings.allow_only(scaling_name(settings, "full_attention"), {});  // Parameters for each type of layer.
  settings.allow_only({"rope_interleaved"}, {false});
  settings.allow_only({"", "rope.dimension_count"}, {int64_t{head_width}});

  const double base = read_base(settings, defaults.base);
  std::vector<double> frequencies(head_width / 2);
  for (size_t pair = 0; pair < frequencies.size(); ++pair) {
    frequencies[pair] = std::pow(base, -2 * static_cast<double>(pair) / head_width);
  }

  const Name factor = scaling_name(settings, "factor", "factor");
  Name type_name = scaling_name(settings, "rope_type", "type");
  if (!settings.has(type_name)) type_name = scaling_name(settings, "type", "type");
  const Name section{rope_section(settings)};
  if (settings.has(section) && !settings.has(type_name) &&
      (settings.has(factor) || !settings.has(scaling_name(settings, "rope_theta")))) {
    settings.refuse(section, "it must be an object with a rope_type");
  }
  // In GGUF a factor without a type is linear.
  const std::string type = settings.text(type_name, settings.has(factor) ? "linear" : "default");
  double magnitude = 1;
  if (type == "linear") {
    for (double& frequency : frequencies) frequency /= settings.positive(factor);
  } else if (type == "llama3" && !settings.is_gguf()) {
    scale_as_llama3(settings, frequencies);
  } else if (type == "yarn") {
    magnitude = scale_as_yarn(settings, defaults, base, trained_context, frequencies);
  } else if (type != "default" && type != "none") {
    settings.refuse(type_name, "use a model whose RoPE scaling is linear, llama3, yarn or none");
  }
  apply_stored_divisors(tensors, frequencies);
  return {.frequencies = {frequencies.begin(), frequencies.end()},
          .magnitude = static_cast<float>(magnitude)};
}

}  // namespace wiremul
