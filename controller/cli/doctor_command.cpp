#include <nlohmann/json.hpp>

#include "controller/cli/commands.h"
#include "controller/doctor/doctor.h"
#include "controller/launch/pipeline.h"
#include "shared/base/error.h"

namespace wiremul {

void run_doctor(const ConfigOptions& options, Report& report) {
  const Config config = options.load();
  const NetworkPlan plan = plan_network(config);
  const Placement placement = place_pipeline(config, plan);
  HostNeeds demand{megabytes_needed(config, placement)};
  for (const auto* cpus : {&placement.planners, &placement.tx_workers, &placement.rx_counters})
    demand.cpus.insert(cpus->begin(), cpus->end());

  auto listed = nlohmann::json::array();
  uint64_t problems = 0;
  const auto show = [&](const Findings& findings) {
    for (const Finding& finding : findings) {
      const char* status = std::array{"ok", "advice", "problem"}[static_cast<size_t>(finding.health)];
      report.print(fmt::format("{:<9}{:<11}{}\n", status, finding.check, finding.text));
      if (!finding.fix.empty()) report.print(fmt::format("{:<9}{:<11}{}\n", "", "  fix", finding.fix));
      listed.push_back(
          {{"check", finding.check}, {"status", status}, {"text", finding.text}, {"fix", finding.fix}});
      problems += finding.health == Health::problem;
    }
  };
  const Machine machine;
  show(examine_host(machine, config, demand));
  show(examine_nics(machine, config));
  show(examine_switches(config, plan));

  report.set_json("findings", listed);
  report.set("problems", problems);
  if (problems == 0) return;
  report.finish();
  throw RunError("{} problem(s) would stop a run; each has its fix beside it", problems);
}

}  // namespace wiremul
