// Two runs on one port would take each other's frames, and neither Mellanox's driver nor a tap objects.
// A claim is an abstract socket: it works across users, says who holds it, and ends with its process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/machine/machine.h"
#include "shared/base/handle.h"

namespace wiremul {

// Claims each card and kernel interface of the nics until the descriptors close. If another run holds one,
// a RunError says which. Soft switches' ports belong to their run, and need no claim.
std::vector<FileDescriptor> claim_ports(const Config& config, const Machine& machine);

struct PortHolder {
  std::string who;
  std::string cure;
};

std::optional<PortHolder> holder_of(const NicConfig& nic, const Machine& machine);

}  // namespace wiremul
