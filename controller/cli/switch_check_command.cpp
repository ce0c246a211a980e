#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "controller/cli/commands.h"
#include "controller/launch/lab.h"
#include "controller/launch/readout_trial.h"
#include "controller/readout/probe.h"
#include "shared/base/files.h"
#include "shared/base/interrupt.h"
#include "shared/wire/frame.h"

namespace wiremul {
namespace {

constexpr size_t kMissingStatementsShown = 8;

class LabCheck {
 public:
  LabCheck(Config config, NetworkOptions options, Report& report)
      : config_(std::move(config)),
        plan_(plan_network(config_)),
        options_(std::move(options)),
        report_(report) {}

  // Gives the problems that it found.
  std::vector<std::string> run(bool full) && {
    // A soft switch starts each run empty, so only its probes say anything.
    const bool complete = has_soft_switches(config_) || inspect_switches();
    report_.set_json("switches", switches_);
    report_.set("probed", problems_.empty() && (full || complete));
    if (!problems_.empty()) return problems_;
    if (full) {
      for (const ReadoutKind readout : {ReadoutKind::forward, ReadoutKind::mirror, ReadoutKind::counters})
        sweep(readout);
      report_.set_json("readouts", readouts_);
    } else if (complete) {
      probe();
    } else {
      problems_.emplace_back("the configuration is incomplete; run `wiremul switch apply`");
    }
    return problems_;
  }

 private:
  template <class Work>
  void noting_failure(Work work) {
    try {
      work();
    } catch (const RunError& error) {
      throw_if_interrupted();
      problems_.emplace_back(error.what());
    }
  }

  // Says whether all is there. It needs no NIC.
  bool inspect_switches() {
    bool complete = true;
    for (size_t index = 0; index < config_.switches.size(); ++index) {
      if (config_.switches[index].kind == SwitchKind::unmanaged) continue;
      noting_failure([&] {
        ManagedSwitch one(config_.switches[index], {.transcript = options_.transcript});
        const Difference missing = one.difference(plan_.switches[index]);
        describe(one, missing);
        complete &= missing.empty();
        one.rehearse(plan_.switches[index]);
      });
    }
    return complete;
  }

  void describe(ManagedSwitch& one, const Difference& missing) {
    const SwitchIdentity identity = one.identify();
    const std::vector<std::string>& commands = missing.commands;
    switches_.push_back({{"name", one.name()},
                         {"model", identity.model},
                         {"version", identity.version},
                         {"missing", commands},
                         {"in_the_way", missing.replaced}});
    report_.print(fmt::format(
        "{} ({}, Junos {}): {}\n", one.name(), identity.model, identity.version,
        missing.empty() ? "all is there" : fmt::format("{} statements are missing", commands.size())));
    for (size_t line = 0; line < std::min(commands.size(), kMissingStatementsShown); ++line)
      report_.print(fmt::format("  {}\n", commands[line]));
    if (commands.size() > kMissingStatementsShown) report_.print("  ... (--json lists them all)\n");
    for (const std::string& statement : missing.replaced)
      report_.print(fmt::format("  in the way: {}\n", statement));
  }

  void probe() {
    noting_failure([&] {
      Lab lab(config_, plan_, options_);
      lab.try_out([&] { probe_network(lab.wiring()); });
      report_.print(fmt::format("probes: every term and route of the {} readout works\n",
                                name_of(config_.pipeline.readout)));
    });
  }

  void sweep(ReadoutKind readout) {
    const std::string name(name_of(readout));
    Config config = config_;
    config.pipeline.readout = readout;
    // Readouts are a matter of filters, which registers do not use.
    if (config.pipeline.encoding == EncodingKind::registers) config.pipeline.encoding = EncodingKind::length;
    NetworkPlan plan;
    try {
      plan = plan_network(config);
    } catch (const InputError& error) {
      readouts_[name] = {{"skipped", error.what()}};
      report_.print(fmt::format("{}: skipped: {}\n", name, error.what()));
      return;
    }
    spdlog::info("trying the {} readout", name);
    const ReadoutTrial trial = try_readout(config, plan, options_);
    if (!trial.failure.empty()) {
      readouts_[name] = {{"failure", trial.failure}};
      problems_.push_back(fmt::format("the {} readout fails: {}", name, trial.failure));
      return;
    }
    report_.print(fmt::format("{}: probes pass; the lossless limit is\n", name));
    for (const LosslessLimit& limit : trial.limits) report_limit(name, limit);
  }

  void report_limit(const std::string& readout, const LosslessLimit& limit) {
    const std::string& home = config_.switches[limit.home_switch].name;
    const double gbps = limit.mpps * (limit.frame_bytes + kWireOverhead) * 8 / 1000;
    readouts_[readout]["limits"].push_back({{"switch", home},
                                            {"vlan", limit.vlan},
                                            {"frame_bytes", limit.frame_bytes},
                                            {"lossless_mpps", limit.mpps},
                                            {"lossless_gbps", gbps},
                                            {"lost_frames", limit.lossy_mpps != 0}});
    report_.print(fmt::format("  {}, VLAN {}, {:>4} bytes: {:6.2f} Mpps, {:6.2f} Gb/s; {}\n", home,
                              limit.vlan, limit.frame_bytes, limit.mpps, gbps,
                              limit.lossy_mpps == 0
                                  ? "the host sent no faster"
                                  : fmt::format("frames were lost at {:.2f} Mpps", limit.lossy_mpps)));
  }

  const Config config_;
  const NetworkPlan plan_;
  const NetworkOptions options_;
  Report& report_;
  nlohmann::json switches_ = nlohmann::json::array();
  nlohmann::json readouts_ = nlohmann::json::object();
  std::vector<std::string> problems_;
};

}  // namespace

void run_switch_check(const SwitchCommandOptions& options, Report& report) {
  const Config config = options.config.load();
  std::optional<OutputFile> replies;
  std::mutex writing;
  NetworkOptions network;
  if (options.replies) {
    replies.emplace(*options.replies);
    network.transcript = [&](std::string_view reply) {
      const std::scoped_lock lock(writing);
      replies->write(reply);
    };
  }
  const std::vector<std::string> problems = LabCheck(config, network, report).run(options.full);
  if (replies) replies->commit();
  report.set("ok", problems.empty());
  report.set_json("problems", problems);
  if (problems.empty()) return;
  report.finish();  // The findings are the result, even though the check fails.
  throw RunError("{}", fmt::join(problems, "\n"));
}

}  // namespace wiremul
