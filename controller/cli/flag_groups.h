// Flags that several commands take, for the structs of options.h. CLI11 is slow to compile, so only
// command_line.cpp includes this.
#pragma once

#include <CLI/CLI.hpp>

#include "controller/cli/options.h"

namespace wiremul {

// Unlike CLI::Range, it refuses NaN, and a negative number for an unsigned option.
CLI::Validator between(double least, double most);

template <class Target, class Value>
void add_choice(CLI::App& group, const std::string& name, Target& target,
                const std::map<std::string, Value>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  group
      .add_option_function<std::string>(
          name, [&target, choices](const std::string& chosen) { target = choices.at(chosen); }, help)
      ->transform(CLI::IsMember(names, CLI::ignore_case));
}

// A flag that stands for a setting such as "pipeline.lanes={}". Add it after --set, which replaces the list.
void add_key_option(CLI::App& command, ConfigOptions& options, const std::string& flag,
                    const std::string& setting, const std::string& type, const std::string& help);

// Each of these three includes the one before it.
void add_config_file_options(CLI::App& command, ConfigOptions& options);
void add_config_options(CLI::App& command, ConfigOptions& options);
void add_run_options(CLI::App& command, RunOptions& options, const BackendFactory& start_backend);

// Call it after adding the options that the report names, because callbacks run in that order.
void add_report_option(CLI::App& command, RunOptions& options, const std::string* model = nullptr,
                       const std::string* prompt = nullptr);

void add_preset_option(CLI::App& command, PrecisionOptions& options);
void add_units_option(CLI::App& command, const std::string& name, std::optional<double>& units,
                      std::string_view of);

// Likewise: the model's name, then its context and precision, then all that a run takes.
void add_model_option(CLI::App& command, std::string& model);
void add_model_settings(CLI::App& command, InferenceOptions& options);
void add_inference_options(CLI::App& command, InferenceOptions& options, const BackendFactory& start_backend);

}  // namespace wiremul
