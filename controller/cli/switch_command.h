// The verbs of `wiremul switch`.
#pragma once

#include "controller/cli/options.h"
#include "controller/cli/report.h"

namespace wiremul {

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

}  // namespace wiremul
