#include "soft_switch/standalone_config.h"

#include <algorithm>
#include <sstream>

#include "shared/base/error.h"
#include "shared/base/files.h"
#include "shared/config/sections.h"
#include "soft_switch/dataplane/tables.h"

namespace wiremul {
namespace {

constexpr size_t kMaxTextBytes = 16 << 20;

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

}  // namespace

StandaloneConfig read_standalone(const std::filesystem::path& file) {
  TableReader root(file);
  TableReader server = root.table("netconf");
  TableReader switchml_table = root.table("switchml");
  TableReader soft_switch = root.table("soft_switch");
  StandaloneConfig config;
  for (TableReader& table : root.tables("port", kMaxSwitchPorts)) {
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
  if (root.has("netconf")) config.server = read_server(std::move(server));
  std::vector<CableEnd> ends(config.ports.size());
  std::ranges::transform(config.ports, ends.begin(), [&](const VirtualPort& port) {
    return CableEnd{config.name(), port.name};
  });
  config.behaviour = read_soft_switch(soft_switch, ends);
  if (!config.server && !root.has("switchml") && config.behaviour.profile != Profile::p4)
    throw InputError("{} sets up a switch that nobody can configure; add [netconf] with authorized_keys",
                     file.string());
  if (config.server) config.server->real_latencies = config.behaviour.real_latencies;
  if (root.has("switchml")) {
    if (config.behaviour.profile == Profile::qfx5100) {
      soft_switch.refuse("profile", "is qfx5100, which has no registers for [switchml]; make it p4");
    }
    config.switchml = switchml::read_switchml(std::move(switchml_table), ends);
  }
  return config;
}

}  // namespace wiremul
