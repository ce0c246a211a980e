#pragma once

#include <vector>

#include "shared/contract/regions.h"
#include "shared/terms/tiles.h"

namespace wiremul {

// Goes through a part's sums, addends and tiles, and turns them into descriptors.
class PartWalker {
 public:
  explicit PartWalker(const Contract& contract) : regions_(contract) {}

  void start(const Part& part, uint32_t epoch);
  // Appends the next tile's descriptors. False once there is no tile left.
  bool append_next(std::vector<Descriptor>& frames);
  uint64_t checksum() const { return checksum_; }

 private:
  bool start_next_addend();

  RegionView regions_;
  TermFormer former_;
  Part part_;
  std::vector<int32_t> checksum_weights_;
  uint64_t checksum_ = 0;
  const SharedSum* sum_ = nullptr;
  Block block_;
  uint32_t outputs_before_block_ = 0;
  uint32_t next_addend_ = 0;
};

}  // namespace wiremul
