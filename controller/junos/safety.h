// What must hold before a frame is sent. Each function throws a RunError that names the cause and the cure.
#pragma once

#include <span>
#include <string>

#include "controller/junos/replies.h"
#include "controller/junos/statements.h"

namespace wiremul {

// `inherited` is the configuration before our change, with groups and interface ranges expanded.
void check_nothing_is_inherited(const Commands& own, const Commands& inherited,
                                std::span<const std::string> new_ports);

// `effective` holds the active statements after our change, expanded likewise.
void check_configuration(const Commands& effective, const SwitchConfig& wanted);

// These two judge what the running switch reports, whatever its configuration says.
void check_members(const VlanMembers& actual, const SwitchConfig& wanted);
void check_no_cable_loop(std::span<const Neighbour> neighbours, const std::string& host_name,
                         const SwitchConfig& wanted);

}  // namespace wiremul
