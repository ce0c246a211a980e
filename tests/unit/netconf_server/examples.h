#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "shared/netconf/framing.h"

namespace wiremul {

inline const std::string kSetFilter = "set firewall family ethernet-switching filter f ";
inline const std::string kSetSwitching = "set interfaces et-0/0/96 unit 0 family ethernet-switching ";

// Filter f, with counters c0, c1 and so on.
inline std::string counting_terms(int terms) {
  std::string commands;
  for (int i = 0; i < terms; ++i) {
    commands += fmt::format(
        "{0}term t{1} from destination-mac-address 02:00:00:00:{2:02x}:{3:02x}/48\n"
        "{0}term t{1} then count c{1}\n{0}term t{1} then accept\n",
        kSetFilter, i, i / 256, i % 256);
  }
  return commands;
}

inline std::string load_request(std::string_view commands) {
  return fmt::format(R"(<load-configuration action="set" format="text"><configuration-set>{})"
                     "</configuration-set></load-configuration>",
                     escape_xml(commands));
}

}  // namespace wiremul
