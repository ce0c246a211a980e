#include "soft_switch/standalone.h"

#include <fmt/core.h>

#include <deque>
#include <sstream>
#include <thread>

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
  StandaloneConfig config{.behaviour = read_soft_switch(root.table("soft_switch"))};
  for (TableReader& table : root.tables("port", kMaxStandalonePorts)) {
    VirtualPort port;
    table.read("name", port.name);
    table.read("vdev", port.vdev);
    table.finish();
    table.require("name");
    table.require("vdev");
    if (std::ranges::count(config.ports, port.name, &VirtualPort::name) != 0) {
      table.refuse("name", "is used twice; give each port its own");
    }
    config.ports.push_back(port);
  }
  root.finish();
  config.server = read_server(std::move(server));
  config.server.real_latencies = config.behaviour.real_latencies;
  return config;
}

// Its peers ring no bell, so it naps between looks once frames have stopped coming.
void forward_until_interrupted(Dataplane& dataplane) {
  using namespace std::chrono_literals;
  Clock::time_point last_frame;
  while (!interrupt_requested) {
    if (dataplane.poll(0, kStandaloneBurst, nullptr) != 0) {
      last_frame = Clock::now();
    } else if (const auto idle = Clock::now() - last_frame; idle > 200us) {
      std::this_thread::sleep_for(idle > 100ms ? 1000us : 20us);
    } else {
      std::this_thread::yield();
    }
  }
}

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
  forward_until_interrupted(dataplane);
}

}  // namespace wiremul
