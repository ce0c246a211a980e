// The [switchml] table of a standalone switch's file. docs/switchml.md describes each key.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "shared/config/sections.h"
#include "shared/switchml/packet.h"

namespace wiremul::switchml {

struct WorkerEntry {
  Endpoint endpoint;
  size_t port = 0;
  // For RoCEv2: the key of its memory, and each queue's number and first sequence number.
  uint32_t rkey = 0;
  std::vector<int> qpns;
  std::vector<int> psns;
};

struct BridgedHost {
  Mac mac;
  size_t port = 0;
};

struct SwitchMlConfig {
  Endpoint endpoint{{0x00'11'22'33'44'55}, 0x0a'00'00'fe};
  std::vector<WorkerEntry> workers;  // By rank.
  std::vector<BridgedHost> hosts;
  // The last workers have cables in this file, on ports that follow the named ones.
  uint32_t local_workers = 0;
  std::filesystem::path shared_memory;

  void add_local_workers(uint32_t count, size_t first_port);
};

SwitchMlConfig read_switchml(TableReader table, std::span<const CableEnd> ports);

}  // namespace wiremul::switchml
