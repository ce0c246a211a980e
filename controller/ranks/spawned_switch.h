#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "shared/config/config.h"

namespace wiremul {

// A memif link for each rank of one machine.
struct MemifCables {
  uint64_t name;
  uint64_t secret;  // Anyone on the machine can see the name.

  static MemifCables random();
  // A vdev. The switch has the role "server", and the rank "client".
  std::string end_of(int rank, std::string_view role) const;
};

// A wiremul-switch with the p4 profile, which lives no longer than this process.
class SpawnedSwitch {
 public:
  // Returns once it is ready.
  SpawnedSwitch(const MemifCables& cables, int ranks, const Faults& faults);
  SpawnedSwitch(const SpawnedSwitch&) = delete;
  SpawnedSwitch& operator=(const SpawnedSwitch&) = delete;
  ~SpawnedSwitch();

  static std::string port_of(int rank) { return "et-0/0/" + std::to_string(rank); }

 private:
  pid_t pid_;
};

}  // namespace wiremul
