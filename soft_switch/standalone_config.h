#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "shared/config/config.h"
#include "soft_switch/netconf/server.h"
#include "soft_switch/p4/switchml_config.h"

namespace wiremul {

struct VirtualPort {
  std::string name;
  std::string vdev;
};

struct StandaloneConfig {
  std::optional<NetconfServerOptions> server;
  SoftSwitchConfig behaviour;
  std::vector<VirtualPort> ports;
  std::optional<switchml::SwitchMlConfig> switchml;

  std::string name() const { return server.value_or(NetconfServerOptions{}).host_name; }
};

StandaloneConfig read_standalone(const std::filesystem::path& file);

}  // namespace wiremul
