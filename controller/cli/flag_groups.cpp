#include "controller/cli/flag_groups.h"

#include <fmt/format.h>

namespace wiremul {
namespace {

void add_threshold_option(CLI::App& command, const std::string& name, std::optional<double>& means,
                          const std::string& help) {
  command.add_option(name, means, help)->check(between(0, 100));
}

void add_precision_options(CLI::App& command, PrecisionOptions& options) {
  using Switch = std::map<std::string, bool>;
  add_preset_option(command, options);
  add_units_option(command, "--units", options.units, "a projection");
  add_units_option(command, "--attention-units", options.attention_units, "attention");
  add_units_option(command, "--router-units", options.router_units, "the router");
  add_units_option(command, "--head-units", options.head_units, "the vocabulary head");
  add_threshold_option(command, "--threshold", options.threshold,
                       "Skip a projection's terms under this share of the mean");
  add_threshold_option(command, "--down-threshold", options.down_threshold,
                       "The same, for down projections alone");
  add_threshold_option(command, "--gelu-threshold", options.gelu_threshold,
                       "The same, for the lower two thirds of GELU's inputs");
  add_choice(command, "--head", options.shortlist, Switch{{"full", false}, {"shortlist", true}},
             "A shortlist completes only the best rows (default with fast)");
  command.add_option("--shortlist-rows", options.shortlist_rows, "Rows to complete")->check(between(1, 1e9));
  add_threshold_option(command, "--shortlist-threshold", options.shortlist_threshold,
                       "The first pass sends terms over this many means");
  add_choice(command, "--offload", options.small_sums_on_host, Switch{{"all", false}, {"matmul", true}},
             "With matmul, the host does norms, softmax and RoPE (default: all)");
}

}  // namespace

CLI::Validator between(double least, double most) {
  return {[=](const std::string& text) {
            const double value = std::strtod(text.c_str(), nullptr);
            return value >= least && value <= most
                       ? ""
                       : fmt::format("{} is not a number from {} to {}", text, least, most);
          },
          ""};
}

void add_key_option(CLI::App& command, ConfigOptions& options, const std::string& flag,
                    const std::string& setting, const std::string& type, const std::string& help) {
  const auto set = [&options, setting](const std::string& value) {
    options.overrides.push_back(fmt::format(fmt::runtime(setting), value));
  };
  command.add_option_function<std::string>(flag, set, help)->type_name(type);
}

void add_config_file_options(CLI::App& command, ConfigOptions& options) {
  command.option_defaults()->group("Network");
  command.add_option("--config", options.file, "The lab's NICs, switches and cables")->type_name("FILE.toml");
  command.add_option("--set", options.overrides, "Overrides one key of the configuration; repeatable")
      ->type_name("SECTION.KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
}

void add_config_options(CLI::App& command, ConfigOptions& options) {
  add_config_file_options(command, options);
  const auto add_key = [&](const std::string& key, const std::string& type, const std::string& help) {
    add_key_option(command, options, "--" + key, "pipeline." + key + "={}", type, help);
  };
  add_key("encoding", "NAME", "How a term travels: length (default), count or register");
  add_key("readout", "NAME", "Who counts: forward (default), mirror or counters");
  add_key("lanes", "N", "Planners, TX workers and RX counters to run side by side");
  add_key("mode", "NAME", "Run the stages as processes or as threads");
  command.add_flag("--soft", options.soft, "Keep the cabling, but use soft switches and virtual ports");
}

void add_run_options(CLI::App& command, RunOptions& options, const BackendFactory& start_backend) {
  options.start_backend = start_backend;
  add_config_options(command, options.config);
  auto* pcap =
      command.add_option("--pcap", options.network.pcap, "Capture frames to a file")->type_name("FILE");
  command.add_option("--pcap-frames", options.network.pcap_frames, "How many to capture")
      ->capture_default_str()
      ->check(between(1, 1e12))
      ->needs(pcap);
  auto* verify = command.add_flag("--verify", options.verify, "Check every job against the host reference");
  command.add_flag("--dry-run", options.dry_run, "Estimate frames and time, and send nothing")
      ->excludes(verify)
      ->excludes(pcap);
}

void add_report_option(CLI::App& command, RunOptions& options, const std::string* model,
                       const std::string* prompt) {
  const auto request = [=, &options, name = command.get_name()](const std::string& file) {
    options.report = {file, name, model ? std::optional(*model) : std::nullopt, prompt ? *prompt : ""};
  };
  command
      .add_option_function<std::string>("--report", request, "Write a page about the run, or its data alone")
      ->type_name("FILE.html|FILE.json")
      ->group("Options")
      ->excludes("--dry-run");
}

void add_preset_option(CLI::App& command, PrecisionOptions& options) {
  command.option_defaults()->group("Precision");
  std::map<std::string, Preset> presets;
  for (const Preset preset : {Preset::fine, Preset::standard, Preset::fast, Preset::paper})
    presets.emplace(name_of(preset), preset);
  add_choice(command, "--precision", options.preset, presets,
             "How finely products are rounded (default: standard)");
}

void add_units_option(CLI::App& command, const std::string& name, std::optional<double>& units,
                      std::string_view of) {
  command.add_option(name, units, fmt::format("Steps in the mean product of {}", of))
      ->check(between(0.01, 1e8));
}

void add_model_option(CLI::App& command, std::string& model) {
  command.add_option("-m,--model", model,
                     "A GGUF file, a Hugging Face folder or a hub name (default: model.name)");
}

void add_model_settings(CLI::App& command, InferenceOptions& options) {
  add_model_option(command, options.model);
  command.add_option("--context", options.context, "Tokens that the KV cache holds")->check(between(1, 1e9));
  command.add_flag("--average-experts", options.average_experts, "Average all experts, as the paper does");
  add_precision_options(command, options.precision);
}

void add_inference_options(CLI::App& command, InferenceOptions& options,
                           const BackendFactory& start_backend) {
  add_model_settings(command, options);
  add_run_options(command, options.run, start_backend);
  const auto compare_layers = [&options] { options.layer_statistics = options.run.verify = true; };
  command
      .add_flag_callback("--layer-stats", compare_layers,
                         "--verify, and compare each layer with the float model")
      ->excludes("--dry-run");
}

}  // namespace wiremul
