#pragma once

#include <optional>
#include <vector>

#include "planner/part_walker.h"
#include "planner/payload_supply.h"

namespace wiremul {

// Turns one part after another into descriptors, and with the register encoding into payloads too.
class PartEncoder {
 public:
  PartEncoder(const Contract& contract, uint32_t lane);

  void start(const Part& part, uint32_t epoch);
  // Appends until there are more than `enough` frames, the part ends, or no buffer is free.
  void append(std::vector<Descriptor>& frames, size_t enough);
  bool finished() const { return finished_; }
  const Planned& planned() const { return planned_; }

 private:
  RegionView regions_;
  std::optional<PayloadSupply> payloads_;
  PartWalker walker_;
  Part part_;
  ChecksumWeights checksum_weights_;
  Planned planned_;
  bool finished_ = true;
};

}  // namespace wiremul
