#include "controller/doctor/doctor.h"
#include "controller/junos/managed_switch.h"
#include "shared/base/error.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

void examine_managed_switch(const SwitchEntry& entry, const SwitchConfig& wanted, Findings& findings) {
  const auto note = [&](Health health, const std::string& text, const std::string& fix = "") {
    findings.push_back({"switch", health, fmt::format("{}: {}", entry.name, text), fix});
  };
  ManagedSwitch one(entry, {.patience = std::chrono::seconds(10)});
  const SwitchIdentity identity = one.identify();
  note(Health::ok, fmt::format("logged in to a {} with Junos {}", identity.model, identity.version));

  std::vector<std::string> names;
  names.reserve(wanted.ports.size());
  for (const SwitchPort& port : wanted.ports) names.push_back(port.name);
  for (const PortStatus& port : one.ports(names)) {
    // A port that is bound to vfio has no link until DPDK starts it.
    if (!port.up)
      note(Health::advice, port.name + " is down", "check its cable, unless it leads to a vfio-pci port");
  }

  const Difference missing = one.difference(wanted);
  if (!missing.replaced.empty()) {
    note(Health::problem, "its owner's configuration is in the way: " + missing.replaced.front(),
         "see `wiremul switch check`, and then `wiremul switch apply --take-over`");
  } else if (!missing.empty()) {
    note(Health::advice, fmt::format("the next run will commit {} statements", missing.commands.size()),
         "wiremul switch apply");
  } else {
    note(Health::ok, "its configuration is complete");
  }
}

}  // namespace

Findings examine_switches(const Config& config, const NetworkPlan& plan) {
  Findings findings;
  for (size_t index = 0; index < config.switches.size(); ++index) {
    const SwitchEntry& entry = config.switches[index];
    if (entry.kind != SwitchKind::junos) {
      const char* state = entry.kind == SwitchKind::soft
                              ? "each run starts this soft switch"
                              : "not checked: it is unmanaged, so each run probes it";
      findings.push_back({"switch", Health::ok, fmt::format("{}: {}", entry.name, state)});
      continue;
    }
    try {
      examine_managed_switch(entry, plan.switches[index], findings);
    } catch (const Error& error) {
      throw_if_interrupted();
      const std::string message = error.what();
      const size_t cure = message.find("; ");
      findings.push_back(
          {"switch", Health::problem, message.substr(0, cure),
           cure == std::string::npos ? "check its [[switch]] entry" : message.substr(cure + 2)});
    }
  }
  return findings;
}

}  // namespace wiremul
