#include "controller/bench/bench.h"

#include <sched.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "controller/bench/child.h"
#include "controller/bench/stage_rates.h"
#include "shared/base/process.h"
#include "shared/dpdk/run_folder.h"

namespace wiremul {
namespace {

// It is that much quicker than `length`, and more.
constexpr int kRegisterTokensForEach = 10;

class Benchmarks {
 public:
  explicit Benchmarks(const BenchRequest& request) : request_(request) {}

  void run_testpmd() {
    const RunFolder run;
    const int cpu = ::sched_getcpu();
    std::vector<std::string> command{"timeout",
                                     "--preserve-status",
                                     "--signal=INT",
                                     std::to_string(request_.seconds + 2),
                                     "dpdk-testpmd",
                                     fmt::format("--lcores=0@{0},1@{0}", cpu),
                                     "--file-prefix=" + run.name(),
                                     "--vdev=net_null0"};
    std::ranges::move(benchmark_memory_arguments(), std::back_inserter(command));
    command.insert(command.end(), {"--", "--forward-mode=txonly", "--txonly-multi-flow", "--stats-period=1",
                                   "--total-num-mbufs=8192"});
    if (!run_child({"sh", "-c", "command -v dpdk-testpmd || true"}).value_or(ChildResult{}).output.empty()) {
      std::istringstream words(run_child(command).value_or(ChildResult{}).output);
      double best = 0;
      double rate = 0;
      for (std::string word; words >> word;) {
        if (word == "Tx-pps:" && words >> rate) best = std::max(best, rate);
      }
      add({"testpmd_mpps", "dpdk-testpmd txonly, one core (T)", "Mpps"}, best / 1e6);
    } else if (figures.empty()) {
      spdlog::warn("there is no dpdk-testpmd to compare with; install the dpdk-dev package");
    }
  }

  void run_stage(const std::string& stage, const std::string& caption) {
    const auto report =
        run_wiremul({"bench", "--stage", stage, "--seconds", std::to_string(request_.seconds)}).first;
    add({stage + "_mpps", caption, "Mpps", "testpmd_mpps"}, report.at("mpps"));
  }

  void run_round_trip() {
    const auto report =
        run_on_network({"bench", "--stage", "job", "--seconds", std::to_string(request_.seconds)}).first;
    add({"round_trip_microseconds", "A 4x4 job on a warm pipeline, there and back", "us"},
        report.at("round_trip_microseconds"));
  }

  void run_generation() {
    const auto [report, child] = generate(request_.model, request_.tokens, "length");
    const std::string how =
        fmt::format("{} lanes as {}", report.at("lanes").get<int>(), report.at("mode").get<std::string>());
    add({"generation_mpps", "Generation with length, " + how, "Mpps", "testpmd_mpps"}, report.at("mpps"));
    add({"tokens_per_second", "  after the prompt", "tokens/s"}, report.at("tokens_per_second"));
    add({"startup_seconds", "  start-up and shutdown", "s"},
        child.seconds - report.at("seconds").get<double>());
    if (child.memory_megabytes == 0) return;  // It was over before the first look.
    add({"memory_megabytes", "  memory, PSS of all processes", "MB"}, child.memory_megabytes);
    add({"unfiled_megabytes", "  of which not mapped files", "MB"}, child.unfiled_megabytes);
    add({"hugepage_megabytes", "  hugepages", "MB"}, child.hugepage_megabytes);
  }

  void run_register() {
    const std::string model = request_.gguf ? request_.gguf->string() : request_.model;
    const int tokens = kRegisterTokensForEach * request_.tokens;
    const auto report = generate(model, tokens + 1, "register").first;
    const std::string threads = std::to_string(report.at("lanes").get<int>());
    const auto peer = request_.gguf ? run_child({"llama-bench", "-m", model, "-t", threads, "-p", "0", "-n",
                                                 std::to_string(tokens), "-r", "1", "-o", "json"})
                                    : std::nullopt;
    if (peer) {
      add({"llama_tokens_per_second", fmt::format("llama.cpp, {} threads", threads), "tokens/s"},
          nlohmann::json::parse(peer->output).at(0).at("avg_ts"));
    } else if (request_.gguf) {
      spdlog::warn("there is no llama-bench on PATH to compare with");
    }
    add({"register_tokens_per_second", "Generation with register", "tokens/s", "llama_tokens_per_second"},
        report.at("tokens_per_second"));
  }

  std::vector<BenchFigure> figures;

 private:
  static std::pair<nlohmann::json, ChildResult> run_wiremul(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), this_program());
    arguments.emplace_back("--json");
    const ChildResult child = run_child(arguments).value_or(ChildResult{});
    return {nlohmann::json::parse(child.output), child};
  }

  std::pair<nlohmann::json, ChildResult> run_on_network(std::vector<std::string> arguments) const {
    std::ranges::copy(request_.network_arguments, std::back_inserter(arguments));
    return run_wiremul(arguments);
  }

  std::pair<nlohmann::json, ChildResult> generate(const std::string& model, int tokens,
                                                  const std::string& encoding) const {
    return run_on_network({"generate", "--model", model, "--prompt", "A", "--tokens", std::to_string(tokens),
                           "--encoding", encoding});
  }

  void add(const BenchFigure& figure, double sample) {
    const auto known = std::ranges::find(figures, figure.key, &BenchFigure::key);
    (known != figures.end() ? *known : figures.emplace_back(figure)).samples.push_back(sample);
  }

  const BenchRequest& request_;
};

}  // namespace

double BenchFigure::median() const {
  std::vector<double> sorted = samples;
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

std::vector<BenchFigure> run_benchmarks(const BenchRequest& request,
                                        const std::function<void(double)>& on_progress) {
  Benchmarks benchmarks(request);
  std::vector<std::function<void()>> steps;
  const auto wanted = [&](std::string_view name) { return request.only.empty() || request.only == name; };
  if (request.only.empty()) {
    steps = {[&] { benchmarks.run_testpmd(); },
             [&] { benchmarks.run_stage("tx", "One TX worker on net_null"); },
             [&] { benchmarks.run_stage("rx", "One RX counter on net_ring"); },
             [&] { benchmarks.run_round_trip(); }};
  }
  if (wanted("length")) steps.emplace_back([&] { benchmarks.run_generation(); });
  if (wanted("register") && request.with_register) steps.emplace_back([&] { benchmarks.run_register(); });
  for (int round = 0; round < request.rounds; ++round) {
    for (const auto& step : steps) {
      step();
      on_progress(1.0 / static_cast<double>(steps.size()));
    }
  }
  return benchmarks.figures;
}

}  // namespace wiremul
