#include "soft_switch/standalone.h"

#include <fmt/core.h>
#include <rte_alarm.h>

#include <deque>
#include <future>
#include <sstream>
#include <thread>
#include <utility>

#include "shared/base/clock.h"
#include "shared/base/files.h"
#include "shared/base/interrupt.h"
#include "shared/config/sections.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"
#include "shared/dpdk/run_folder.h"
#include "soft_switch/dataplane/dataplane.h"
#include "soft_switch/netconf/server.h"

namespace wiremul {
namespace {

constexpr size_t kMaxStandalonePorts = 16;
constexpr size_t kMaxTextBytes = 16 << 20;
constexpr uint32_t kFramesPerPort = 4096;
constexpr uint32_t kStandaloneBurst = 128;

struct VirtualPort {
  std::string name;
  std::string vdev;
};

struct StandaloneConfig {
  NetconfServerOptions server;
  SoftSwitchConfig behaviour;
  std::vector<VirtualPort> ports;
};

NetconfServerOptions read_server(TableReader table) {
  NetconfServerOptions options;
  std::filesystem::path authorized_keys;
  std::filesystem::path host_key;
  std::filesystem::path configuration;
  table.read("name", options.host_name);
  table.read("port", options.port, 0, 65535);
  table.read("authorized_keys", authorized_keys);
  table.read("host_key", host_key);
  table.read("configuration", configuration);
  table.finish();
  table.require("authorized_keys");
  std::istringstream keys(read_file(authorized_keys, kMaxTextBytes));
  for (std::string line; std::getline(keys >> std::ws, line);) {
    if (!line.starts_with('#')) options.authorized_keys.push_back(line);
  }
  if (!host_key.empty()) options.host_key = read_file(host_key, kMaxTextBytes);
  if (!configuration.empty()) options.initial_configuration = read_file(configuration, kMaxTextBytes);
  return options;
}

StandaloneConfig read_standalone(const std::filesystem::path& file) {
  TableReader root(file);
  TableReader server = root.table("netconf");
  TableReader behaviour = root.table("soft_switch");
  StandaloneConfig config;
  for (TableReader& table : root.tables("port", kMaxStandalonePorts)) {
    VirtualPort port;
    table.read("name", port.name);
    table.read("vdev", port.vdev);
    table.finish();
    table.require("name");
    table.require("vdev");
    port.name = checked_port_name(table, "name", port.name);
    if (std::ranges::count(config.ports, port.name, &VirtualPort::name) != 0) {
      table.refuse("name", "is used twice; give each port its own");
    }
    config.ports.push_back(port);
  }
  root.finish();
  config.server = read_server(std::move(server));
  std::vector<CableEnd> ends;
  ends.reserve(config.ports.size());
  for (const VirtualPort& port : config.ports) ends.push_back({config.server.host_name, port.name});
  config.behaviour = read_soft_switch(std::move(behaviour), ends);
  config.server.real_latencies = config.behaviour.real_latencies;
  return config;
}

// When a memif's peer leaves, DPDK's interrupt thread unmaps the rings without waiting for a burst to end.
// Alarms run on that same thread, so forwarding from one is safe.
class AlarmForwarding {
 public:
  explicit AlarmForwarding(Dataplane& dataplane) : dataplane_(dataplane) {}

  void run_until_interrupted() {
    const std::future<void> stopped = stopped_.get_future();
    wake_after(1);
    stopped.wait();
  }

 private:
  static void on_alarm(void* self) { static_cast<AlarmForwarding*>(self)->forward_until_idle(); }
  void wake_after(uint64_t microseconds) { rte_eal_alarm_set(microseconds, on_alarm, this); }

  // Its peers ring no bell, so it naps between looks once frames have stopped coming.
  void forward_until_idle() {
    using namespace std::chrono_literals;
    while (!interrupt_requested) {
      if (dataplane_.poll(0, kStandaloneBurst, nullptr) != 0) {
        last_frame_ = Clock::now();
      } else if (const auto idle = Clock::now() - last_frame_; idle > 200us) {
        return wake_after(idle > 100ms ? 1000 : 20);
      } else {
        std::this_thread::yield();
      }
    }
    std::exchange(stopped_, {}).set_value();
  }

  Dataplane& dataplane_;
  std::promise<void> stopped_;
  Clock::time_point last_frame_;
};

}  // namespace

void run_standalone_switch(const std::filesystem::path& file) {
  const StandaloneConfig config = read_standalone(file);
  const RunFolder run;
  auto arguments = private_memory_arguments(run.name(), 64 + 16 * config.ports.size());
  arguments.emplace_back("--no-pci");
  const Eal eal(0, arguments);
  rte_mempool* pool = create_receive_pool("received", kFramesPerPort * (config.ports.size() + 1));
  std::deque<StartedPort> started;
  std::vector<CabledPort> ports;
  for (const VirtualPort& port : config.ports) {
    started.emplace_back(create_virtual_port(port.vdev), port.name, PortQueues{.rx_descriptors = 1024}, pool);
    ports.push_back({port.name, started.back().id(), true});
  }
  Dataplane dataplane(config.server.host_name, ports, 1, config.behaviour, pool);
  const NetconfServer server(dataplane, config.server);
  // A known_hosts line, which also tells a script that the switch is ready.
  fmt::print("[127.0.0.1]:{} {}\n", server.port(), server.public_host_key());
  std::fflush(stdout);
  AlarmForwarding(dataplane).run_until_interrupted();
}

}  // namespace wiremul
