#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace wiremul {

struct BenchRequest {
  std::string model;
  std::optional<std::filesystem::path> gguf;  // For `register` beside llama.cpp.
  bool with_register = true;
  std::string only;  // "length" or "register", to measure only generation with that.
  int rounds = 3;
  int seconds = 2;
  int tokens = 3;
  std::vector<std::string> network_arguments;  // For each `wiremul generate`.
};

struct BenchFigure {
  std::string key;
  std::string caption;
  std::string unit;
  std::string peer;  // The key of the figure that this one is compared with, or empty.
  std::vector<double> samples;

  double median() const;
};

// Each round measures everything once, each in a process of its own, so that all share the machine's moods.
// A peer that is not installed gives no figure.
std::vector<BenchFigure> run_benchmarks(const BenchRequest& request,
                                        const std::function<void(double)>& on_progress);

}  // namespace wiremul
