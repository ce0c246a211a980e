#pragma once

#include <array>

#include "planner/pack_tile.h"

struct rte_mbuf;
struct rte_mempool;
struct rte_ring;

namespace wiremul {

// With the register encoding the planner writes straight into frame buffers, and hands them to the TX
// worker in the order of their descriptors.
class PayloadSupply {
 public:
  explicit PayloadSupply(uint32_t lane);

  // At least kMostFramesPerTile frames to fill, or null while too many are on their way.
  std::byte* const* buffers();
  void use(uint32_t count) { used_ += count; }
  // Hands on those that were used.
  void flush();

 private:
  static constexpr uint32_t kStock = 2 * kMostFramesPerTile;

  rte_mempool* pool_;
  rte_ring* ring_;
  std::array<rte_mbuf*, kStock> stock_{};
  std::array<std::byte*, kStock + kFramesAhead> bytes_{};
  uint32_t flushed_ = 0;
  uint32_t used_ = 0;
  uint32_t held_ = 0;
};

}  // namespace wiremul
