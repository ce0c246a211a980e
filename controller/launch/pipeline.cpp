#include "controller/launch/pipeline.h"

#include <spdlog/spdlog.h>

#include <random>

#include "controller/machine/port_claims.h"
#include "controller/ranks/team.h"
#include "shared/contract/stage.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"
#include "shared/netconf/ssh_keys.h"

namespace wiremul {
namespace {

constexpr uint32_t kDefaultBurst = 256;
constexpr uint32_t kPoolCache = 512;

// The service sets this. It names the file in which to ask systemd for the workers.
const char* worker_list() { return std::getenv("WIREMUL_WORKER_LIST"); }

Mode choose_mode(Mode wanted, bool has_hugepages, const std::string& obstacle) {
  if (wanted == Mode::threads) return Mode::threads;
  if (has_hugepages) return Mode::processes;
  if (wanted == Mode::processes)
    throw RunError("separate processes need hugepages, but {}; {} reserves them", obstacle, setup_command());
  spdlog::warn("running the stages as threads, because {}; {} reserves hugepages", obstacle, setup_command());
  return Mode::threads;
}

}  // namespace

Placement place_pipeline(const Config& config, const NetworkPlan& plan) {
  const PortRequest ports{config, plan};
  int rx_ports = 0;
  for (size_t nic = 0; nic < config.nics.size(); ++nic) rx_ports += ports.receives_on(nic);
  Config wanted = config;
  // A memif's peer must have a queue for each lane, and most have one.
  const auto is_memif = [](const NicConfig& nic) { return nic.vdev.starts_with("net_memif"); };
  if (wanted.pipeline.lanes == 0 && std::ranges::any_of(config.nics, is_memif)) wanted.pipeline.lanes = 1;
  return place_stages({wanted, has_soft_switches(config), rx_ports, numa_node_of_nics(config)});
}

size_t megabytes_needed(const Config& config, const Placement& placement) {
  const size_t lanes = placement.planners.size();
  const size_t per_lane = has_soft_switches(config) ? 3 + soft_window(config.pipeline, lanes) / 500
                                                    : 16 + config.pipeline.window / 400;
  const size_t per_nic = has_soft_switches(config) ? 0 : 22 + 2 * lanes;
  return 24 + lanes * per_lane + 6 * placement.rx_counters.size() + per_nic * config.nics.size();
}

Pipeline::Pipeline(const Config& config, const NetworkPlan& plan, const NetworkOptions& options)
    : placement_(place_pipeline(config, plan)),
      port_claims_(claim_ports(config, Machine())),
      run_(worker_list() != nullptr ? std::string(kServiceRun) : unique_run_name()) {
  const size_t megabytes = megabytes_needed(config, placement_);
  std::string obstacle;
  auto hugepages = claim_hugepages(megabytes, obstacle);
  mode_ = choose_mode(config.pipeline.mode, hugepages.has_value(), obstacle);

  std::vector<std::string> arguments = nic_arguments(config);
  const auto memory = hugepages ? std::vector<std::string>{"--file-prefix=" + run_.name(),
                                                           "--huge-dir=" + hugepages->mount.string(),
                                                           "--single-file-segments"}
                                : private_memory_arguments(run_.name(), megabytes);
  arguments.insert(arguments.end(), memory.begin(), memory.end());
  arguments.emplace_back("--proc-type=primary");
  if (hugepages) hugepage_files_.emplace(hugepages->mount, run_.name());
  eal_.emplace(0, arguments, telemetry_fits(run_.name()));
  create_memory_and_ports(config, plan);
  if (hugepages) hugepages->turn = FileDescriptor();
  assign_cpus();
  lanes_.emplace(*contract_, [this] { watch(); });
  if (options.pcap)
    capture_.emplace(*options.pcap, options.pcap_frames, contract_->capture, lanes_->memory());

  start_workers(std::move(arguments));
  if (hugepage_files_) hugepage_files_->unlink();
  telemetry_.emplace(*contract_, mode_, config.pipeline, placement_.controller);
  pin_this_thread(placement_.controller);
}

void Pipeline::create_memory_and_ports(const Config& config, const NetworkPlan& plan) {
  const bool soft = has_soft_switches(config);
  const PortRequest request{config, plan, static_cast<uint16_t>(placement_.planners.size()),
                            static_cast<uint16_t>(placement_.rx_counters.size())};
  EmbeddedSwitches embedded;
  ports_ = soft ? lay_soft_cables(request, embedded) : start_nics(request);
  if (soft) {
    const KeyPair login = generate_key_pair();
    login_key_ = login.private_key;
    embedded.authorized_key.assign(login.public_key);
  }
  const uint32_t burst = config.pipeline.burst != 0 ? config.pipeline.burst : kDefaultBurst;
  Settings settings{.controller_pid = ::getpid(),
                    .lanes = request.lanes,
                    .rx_counters = request.rx_counters,
                    .burst = std::min(burst, ports_->window),
                    .window = ports_->window,
                    // Epochs count on from here, and ranks can combine checksums only of the same epoch.
                    .fence_epoch = Team::current() ? Team::current()->first_epoch() : std::random_device{}(),
                    .frames_return = request.rx_counters != 0,
                    .payloads = config.pipeline.encoding == EncodingKind::registers};
  for (const HostPortInfo& nic : ports_->nics) settings.nics[settings.nic_count++] = nic.port;
  // Soft cables hand a buffer on, so a pool as small as the window stays in the cache. A NIC keeps what it
  // has sent until that place in its ring is used again.
  const uint32_t pool_frames =
      soft ? settings.window + kMaxBurst / 8
           : settings.nic_count * PortQueues{}.tx_descriptors + 2 * kPoolCache + kMaxBurst;
  contract_ = &create_contract(settings, pool_frames, soft ? 0 : kPoolCache);
  contract_->embedded = embedded;
}

void Pipeline::assign_cpus() {
  const std::array<const std::vector<int>*, kStageKinds> cpus{
      &placement_.planners, &placement_.tx_workers, &placement_.rx_counters, &placement_.soft_switch};
  std::vector<int> all = placement_.controller;
  for (const auto* of_kind : cpus) all.insert(all.end(), of_kind->begin(), of_kind->end());
  for (size_t kind = 0; kind < kStageKinds; ++kind) {
    for (size_t index = 0; index < cpus[kind]->size(); ++index) {
      Station& station = contract_->stations[kind][index];
      station.cpu = (*cpus[kind])[index];
      station.shares_cpu = std::ranges::count(all, station.cpu) > 1;
    }
  }
}

void Pipeline::start_workers(std::vector<std::string> eal_arguments) {
  Workers& workers = workers_.emplace(*contract_);
  if (mode_ == Mode::threads) return workers.start_threads();
  eal_arguments.back() = "--proc-type=secondary";
  run_.invite_workers(eal_arguments);
  if (worker_list() != nullptr) return workers.ask_for_processes(worker_list());
  workers.start_processes(run_.name());
}

PipelineShape Pipeline::shape() const {
  const Settings& settings = contract_->settings;
  return {placement_, static_cast<int>(settings.burst), static_cast<int>(settings.window)};
}

void Pipeline::save_capture() {
  if (!capture_) return;
  // Nobody has waited for frames that no counter takes, so a soft switch gets two whole polls to record them.
  for (uint32_t lane = 0; lane < contract_->count_of(StageKind::soft_switch); ++lane) {
    Station& station = contract_->station(StageKind::soft_switch, lane);
    lanes_->wait_until([&, drained = station.heartbeat + 3] {
      station.bell.ring();
      return station.heartbeat >= drained;
    });
  }
  capture_->save();
}

void Pipeline::address_soft_switch(size_t index, SwitchEntry& entry, SwitchOptions& options) const {
  const EmbeddedSwitches::Login& login = contract_->embedded.logins[index];
  entry.host = "127.0.0.1";
  entry.port = login.port;
  entry.user = "wiremul";
  options.pinned_keys = PinnedKeys{login_key_, login.host_key.text()};
}

}  // namespace wiremul
