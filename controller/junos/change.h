// From the configuration that a switch has to the one that we want, as a pure function.
//
// Our filters, VLANs and mirrors are known by name, and our ports by belonging to one of our VLANs. What a
// take-over replaces moves into a configuration group that is never applied. So it is saved by the very
// commit that replaces it, and any host can put it back.
#pragma once

#include <string>
#include <string_view>

#include "controller/junos/managed_switch.h"
#include "controller/junos/statements.h"

namespace wiremul {

// The number is the version of the group's format.
inline constexpr std::string_view kSavedGroup = "wiremul-saved-1";

struct ConfigChange {
  Difference difference;
  std::string refusal;                   // Why it takes a take-over, if it does.
  std::vector<std::string> new_ports;    // Wanted, and not ours yet.
  std::vector<std::string> still_saved;  // Ports that someone has used since, so that nothing goes back.
};

// `current` is the configuration as it was typed, without inheritance.
ConfigChange plan_change(const Commands& current, const SwitchConfig& wanted);

}  // namespace wiremul
