// Groups of options that several commands take.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "controller/calculator/precision.h"
#include "controller/cli/backend.h"

namespace wiremul {

struct ConfigOptions {
  std::optional<std::filesystem::path> file;
  std::vector<std::string> overrides;  // For load_config.
  bool soft = false;

  Config load() const;
};

struct RunOptions {
  ConfigOptions config;
  NetworkOptions network;
  bool dry_run = false;
  bool verify = false;
  BackendFactory start_backend = nullptr;
};

// A preset, and whatever departs from it.
struct PrecisionOptions {
  Preset preset = Preset::standard;
  std::optional<double> units;
  std::optional<double> attention_units;
  std::optional<double> router_units;
  std::optional<double> head_units;
  std::optional<double> threshold;
  std::optional<double> down_threshold;
  std::optional<bool> shortlist;
  std::optional<uint32_t> shortlist_rows;
  std::optional<double> shortlist_threshold;
  bool small_sums_on_host = false;

  Precision resolve() const;
};

struct InferenceOptions {
  std::string model;
  uint32_t context = 0;
  bool average_experts = false;
  bool layer_statistics = false;
  PrecisionOptions precision;
  RunOptions run;
};

}  // namespace wiremul
