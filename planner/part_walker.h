#pragma once

#include "shared/contract/regions.h"
#include "shared/terms/tiles.h"

namespace wiremul {

// Goes through a part's sums and addends, and forms their terms a tile at a time.
class PartWalker {
 public:
  PartWalker(RegionView& regions, const TileStyle& style) : regions_(regions), former_(style) {}

  void start(const Part& part);
  // Null after the last.
  const TermTile* next();
  // The output of the part at which a tile starts.
  uint32_t place_of(const TermTile& tile) const {
    return outputs_before_block_ + tile.first_output - block_.first_output;
  }

 private:
  bool start_next_addend();

  RegionView& regions_;
  TermFormer former_;
  uint32_t outputs_ = 0;
  const SharedSum* sum_ = nullptr;
  Block block_;
  uint32_t outputs_before_block_ = 0;
  uint32_t next_addend_ = 0;
};

}  // namespace wiremul
