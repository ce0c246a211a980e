#pragma once

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "shared/config/config.h"

namespace wiremul {

inline Config example_lab(std::string_view name, const std::vector<std::string>& overrides) {
  return load_config(fmt::format("{}/{}.toml", EXAMPLES, name), overrides);
}

// Switches sw0 and up. Each entry of `nics` is the switch that one nic is cabled to.
inline Config cabled_lab(int switches, const std::vector<int>& nics,
                         const std::vector<std::pair<int, int>>& trunks,
                         const std::vector<std::string>& overrides) {
  Config config = load_config(std::nullopt, overrides);
  config.nics.clear();
  config.switches.clear();
  config.cables.clear();
  for (int index = 0; index < switches; ++index) config.switches.push_back({fmt::format("sw{}", index)});
  int ports = 0;
  const auto free_port = [&](int index) {
    return CableEnd{config.switches[index].name, fmt::format("xe-0/0/{}", ports++)};
  };
  for (const int index : nics) {
    config.nics.push_back({fmt::format("nic{}", config.nics.size())});
    config.cables.push_back({free_port(index), {config.nics.back().name}});
  }
  for (const auto& [one, other] : trunks) config.cables.push_back({free_port(one), free_port(other)});
  return config;
}

}  // namespace wiremul
