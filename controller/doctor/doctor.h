// The checks of `wiremul doctor`. None of them changes anything.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "controller/machine/machine.h"
#include "controller/topology/plan.h"

namespace wiremul {

enum class Health : uint8_t {
  ok,
  advice,   // It runs, and could run better.
  problem,  // It will not run.
};

struct Finding {
  std::string check;
  Health health;
  std::string text;
  std::string fix;  // Empty only if all is well.
};
using Findings = std::vector<Finding>;

// What a run of this configuration would take.
struct HostNeeds {
  size_t megabytes;
  std::set<int> cpus;  // Those that stages are pinned to.
};

// Hugepages, governor, isolation and limits.
Findings examine_host(const Machine& machine, const Config& config, const HostNeeds& demand);
// Drivers, IOMMU, mlx4 options, links, and who holds the ports.
Findings examine_nics(const Machine& machine, const Config& config);
// Logs in to each managed switch, and reads its ports and configuration.
Findings examine_switches(const Config& config, const NetworkPlan& plan);

}  // namespace wiremul
