// A command is an options struct and a function here, a file of its own, and its flags in command_line.cpp.
// It checks all its input before it starts the network, and throws InputError or RunError.
#pragma once

#include "controller/bench/bench.h"
#include "controller/cli/options.h"
#include "controller/cli/report.h"

namespace wiremul {

struct GenerateOptions {
  InferenceOptions inference;
  std::string prompt;
  uint32_t tokens = 20;
  std::optional<double> temperature;
  uint32_t top_k = 0;
  double top_p = 1;
  std::optional<uint64_t> seed;
};
void run_generate(const GenerateOptions& options, Report& report);

struct PerplexityOptions {
  InferenceOptions inference;
  std::filesystem::path file;
  std::optional<uint32_t> max_tokens;
  std::optional<std::filesystem::path> logits;
};
void run_perplexity(const PerplexityOptions& options, Report& report);

void run_serve(const InferenceOptions& options, Report& report);

struct SwitchCommandOptions {
  ConfigOptions config;
  bool take_over = false;
  bool full = false;
  std::optional<std::filesystem::path> replies;
};
void run_switch_plan(const SwitchCommandOptions& options, Report& report);
void run_switch_apply(const SwitchCommandOptions& options, Report& report);
void run_switch_check(const SwitchCommandOptions& options, Report& report);
void run_switch_counters(const SwitchCommandOptions& options, Report& report);
void run_switch_remove(const SwitchCommandOptions& options, Report& report);

struct BenchOptions {
  BenchRequest request;
  RunOptions run;
  std::string stage;  // If not empty, the one row to measure.
};
void run_bench(const BenchOptions& options, Report& report);

void run_doctor(const ConfigOptions& options, Report& report);

struct TokenizeOptions {
  std::string model;
  ConfigOptions config;
  std::filesystem::path file;
};
void run_tokenize(const TokenizeOptions& options, Report& report);

struct AllreduceOptions {
  uint64_t size = 64 << 20;
  bool integers = false;
  uint32_t repeats = 5;
  bool with_mpi = true;
  int entries = 256;
  int window = 128;
  double timeout = 30;
  bool plain = false;
  std::string switch_ip;
  std::string interface;
  std::string shared_memory;
  ConfigOptions config;
};
void run_allreduce(const AllreduceOptions& options, Report& report);

struct MatmulOptions {
  std::filesystem::path w;
  std::filesystem::path x;
  std::optional<std::filesystem::path> output;
  bool explain = false;
  bool weights_in_switch = false;
  PrecisionOptions precision;
  RunOptions run;
};
void run_matmul(const MatmulOptions& options, Report& report);

struct TopOptions {
  std::optional<std::string> run;
  double interval = 1;
  bool once = false;
};
void run_top(const TopOptions& options, Report& report);

struct TuneOptions {
  ConfigOptions config;
  double seconds = 60;
  BackendFactory start_backend = nullptr;
};
void run_tune(const TuneOptions& options, Report& report);

}  // namespace wiremul
