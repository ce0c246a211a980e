#include "soft_switch/standalone.h"

#include <fmt/core.h>
#include <rte_alarm.h>

#include <deque>
#include <future>
#include <utility>

#include "shared/base/clock.h"
#include "shared/base/interrupt.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"
#include "shared/dpdk/run_folder.h"
#include "soft_switch/dataplane/dataplane.h"
#include "soft_switch/p4/local_ports.h"
#include "soft_switch/p4/switchml_program.h"
#include "soft_switch/standalone_config.h"

namespace wiremul {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kFramesPerPort = 4096;
constexpr uint32_t kFramesPerLocalPort = 768;
constexpr uint32_t kFramesPerMegabyte = 256;
constexpr uint32_t kStandaloneBurst = 128;
// Small enough that a burst and its replies stay in cache.
constexpr uint32_t kLocalBurst = 32;

uint32_t local_workers_of(const StandaloneConfig& config) {
  return config.switchml ? config.switchml->local_workers : 0;
}

uint32_t pool_frames(const StandaloneConfig& config) {
  return kFramesPerPort * (config.ports.size() + 1) + kFramesPerLocalPort * local_workers_of(config);
}

std::vector<std::string> eal_arguments(const RunFolder& run, const StandaloneConfig& config) {
  auto arguments = private_memory_arguments(run.name(), 48 + pool_frames(config) / kFramesPerMegabyte);
  arguments.emplace_back("--no-pci");
  return arguments;
}

}  // namespace

class StandaloneSwitch {
 public:
  explicit StandaloneSwitch(const StandaloneConfig& config) : eal_(0, eal_arguments(run_, config)) {
    rte_mempool* pool = create_receive_pool("received", pool_frames(config));
    std::vector<CabledPort> ports;
    for (const VirtualPort& port : config.ports) {
      started_.emplace_back(create_virtual_port(port.vdev), port.name, PortQueues{.rx_descriptors = 1024},
                            pool);
      ports.push_back({port.name, started_.back().id(), true});
    }
    if (local_workers_of(config) != 0) {
      for (const StartedPort& port : local_.emplace(*config.switchml, pool).ports()) {
        ports.push_back({fmt::format("local{}", ports.size() - started_.size()), port.id(), true});
      }
    }
    SoftSwitchConfig behaviour = config.behaviour;
    if (config.switchml) behaviour.profile = Profile::p4;
    dataplane_.emplace(config.name(), ports, 1, behaviour, pool);
    if (config.switchml)
      dataplane_->load(switchml::make_switchml_program(*config.switchml, dataplane_->registers()));
  }

  Dataplane& dataplane() { return *dataplane_; }
  switchml::LocalPorts& local_ports() { return *local_; }

  void forward_until_stopped() {
    if (started_.empty() && local_) return forward_between_bells();
    const std::future<void> stopped = stopped_.get_future();
    rte_eal_alarm_set(1, forward_from_alarm, this);
    stopped.wait();
  }

  void stop() {
    stopping_ = true;
    local_->bell().ring();
  }

 private:
  bool poll() {
    if (local_) local_->receive(kLocalBurst);
    const size_t frames = dataplane_->poll(0, kStandaloneBurst, nullptr);
    if (local_) local_->transmit();
    if (frames != 0) last_frame_ = Clock::now();
    return frames != 0;
  }

  // Returns false if it is time to stop.
  bool forward_until_idle() {
    while (!interrupt_requested && !stopping_) {
      if (poll()) continue;
      if (Clock::now() - last_frame_ > switchml::kYieldBeforeSleep) return true;
      std::this_thread::yield();
    }
    return false;
  }

  void forward_between_bells() {
    while (forward_until_idle()) {
      local_->bell().arm();
      if (!stopping_ && !poll()) local_->bell().wait(dataplane_->holds_frames(0) ? 100us : 100ms);
      local_->bell().disarm();
    }
  }

  // When a memif's peer leaves, DPDK's interrupt thread unmaps the rings without waiting for a burst to end.
  // Alarms run on that same thread, so forwarding from one is safe. Peers on virtual ports ring no bell,
  // so it naps between looks.
  static void forward_from_alarm(void* argument) {
    StandaloneSwitch& self = *static_cast<StandaloneSwitch*>(argument);
    if (!self.forward_until_idle()) return std::exchange(self.stopped_, {}).set_value();
    rte_eal_alarm_set(Clock::now() - self.last_frame_ > 100ms ? 1000 : 20, forward_from_alarm, argument);
  }

  RunFolder run_;
  Eal eal_;
  std::deque<StartedPort> started_;
  std::optional<switchml::LocalPorts> local_;
  std::optional<Dataplane> dataplane_;
  Clock::time_point last_frame_;
  std::atomic<bool> stopping_ = false;
  std::promise<void> stopped_;
};

void run_standalone_switch(const std::filesystem::path& file) {
  const StandaloneConfig config = read_standalone(file);
  StandaloneSwitch standalone(config);
  std::optional<NetconfServer> server;
  // Either line tells a script that the switch is ready. The first is one for known_hosts.
  if (config.server) {
    server.emplace(standalone.dataplane(), *config.server);
    fmt::print("[127.0.0.1]:{} {}\n", server->port(), server->public_host_key());
  } else {
    fmt::print("ready\n");
  }
  std::fflush(stdout);
  standalone.forward_until_stopped();
}

HostedSwitchMl::HostedSwitchMl(uint32_t workers, const SoftSwitchConfig& behaviour) {
  StandaloneConfig config{.behaviour = behaviour};
  config.switchml.emplace().add_local_workers(workers, 0);
  switch_ = std::make_unique<StandaloneSwitch>(config);
  thread_ = std::jthread([this] {
    const LcoreRegistration lcore;
    switch_->forward_until_stopped();
  });
}

HostedSwitchMl::~HostedSwitchMl() { switch_->stop(); }

std::filesystem::path HostedSwitchMl::shared_memory() const { return switch_->local_ports().path(); }

}  // namespace wiremul
