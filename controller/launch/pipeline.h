#pragma once

#include <memory>
#include <optional>

#include "controller/junos/managed_switch.h"
#include "controller/launch/backend.h"
#include "controller/launch/capture_file.h"
#include "controller/launch/host_ports.h"
#include "controller/launch/hugepages.h"
#include "controller/launch/placement.h"
#include "controller/launch/telemetry.h"
#include "controller/launch/workers.h"
#include "controller/scheduler/lanes.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/run_folder.h"

namespace wiremul {

// The host's side of a run: DPDK, its memory, the ports and the running stages, soft switches included.
class Pipeline {
 public:
  Pipeline(const Config& config, const NetworkPlan& plan, const NetworkOptions& options);

  Mode mode() const { return mode_; }
  PipelineShape shape() const;
  Lanes& lanes() { return *lanes_; }
  const std::vector<HostPortInfo>& nics() const { return ports_->nics; }
  // Says which stage has died, if one has.
  void watch() { workers_->watch(); }
  void save_capture();

  // Points a soft switch's entry and options at its NETCONF server.
  void address_soft_switch(size_t index, SwitchEntry& entry, SwitchOptions& options) const;

 private:
  void create_memory_and_ports(const Config& config, const NetworkPlan& plan);
  void assign_cpus();
  void start_workers(std::vector<std::string> eal_arguments);

  Placement placement_;
  Mode mode_ = Mode::threads;
  std::string login_key_;
  // Destroyed from the last to the first.
  std::vector<FileDescriptor> port_claims_;
  RunFolder run_;
  std::optional<HugepageFiles> hugepage_files_;  // A worker that is still attaching creates them anew.
  std::optional<Eal> eal_;
  std::unique_ptr<HostPorts> ports_;
  Contract* contract_ = nullptr;
  std::optional<Lanes> lanes_;
  std::optional<CaptureFile> capture_;
  std::optional<Workers> workers_;
  std::optional<Telemetry> telemetry_;
};

Placement place_pipeline(const Config& config, const NetworkPlan& plan);
// Generous, and taken from the system only as far as it is used.
size_t megabytes_needed(const Config& config, const Placement& placement);

}  // namespace wiremul
