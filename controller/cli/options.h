// Groups of options that several commands take.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "controller/calculator/dry_run.h"
#include "controller/calculator/precision.h"
#include "controller/hub/hub.h"
#include "controller/launch/backend.h"

namespace wiremul {

struct ConfigOptions {
  std::optional<std::filesystem::path> file;
  std::vector<std::string> overrides;  // For load_config.
  bool soft = false;

  Config load() const;
};

struct ReportOptions {
  std::filesystem::path file;
  std::string command;
  std::optional<std::string> model;  // An empty name stands for model.name.
  std::string prompt;
};

struct RunOptions {
  ConfigOptions config;
  NetworkOptions network;
  std::optional<ReportOptions> report;
  bool dry_run = false;
  bool verify = false;
  BackendFactory start_backend;
  JobTraffic exact_traffic;  // For a dry run, where a job's traffic is known and need not be estimated.
};

// A preset, and whatever departs from it.
struct PrecisionOptions {
  std::optional<Preset> preset;
  std::optional<double> units;
  std::optional<double> attention_units;
  std::optional<double> router_units;
  std::optional<double> head_units;
  std::optional<double> threshold;
  std::optional<double> down_threshold;
  std::optional<double> gelu_threshold;
  std::optional<bool> shortlist;
  std::optional<uint32_t> shortlist_rows;
  std::optional<double> shortlist_threshold;
  bool small_sums_on_host = false;

  Precision resolve(Preset otherwise = Preset::standard) const;
};

struct InferenceOptions {
  std::string model;     // Empty for model.name.
  uint32_t context = 0;  // Zero for model.context.
  DownloadObserver on_download;
  bool average_experts = false;
  bool layer_statistics = false;
  PrecisionOptions precision;
  RunOptions run;
};

}  // namespace wiremul
