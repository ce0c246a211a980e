// Questions about single commands of a configuration. Word 0 of each is its verb.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/netconf/set_commands.h"
#include "shared/wire/switch_config.h"

namespace wiremul {

using Commands = std::vector<Words>;

inline bool is_our_name(std::string_view name) { return name.starts_with("wiremul-"); }

// Whether `command` begins with the words of `pattern`, in which * stands for any one word.
bool begins(const Words& command, std::string_view pattern);

// et-0/0/96 for et-0/0/96.0, and for et-0/0/96.0* as `show vlans` marks a port that is up.
std::string port_of_interface(std::string_view interface);

// These three take a command below `interfaces PORT`.
bool is_storm_control(const Words& command);
// Whether it gives the port a job, unlike a description or a speed.
bool is_use_of_port(const Words& command);
// Why `port` cannot carry our frames with it, such as "is disabled".
std::optional<std::string> obstacle_in(const Words& command, const SwitchPort& port);

}  // namespace wiremul
