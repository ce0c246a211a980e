#include "planner/payload_supply.h"

#include <rte_ring.h>

#include <algorithm>

#include "shared/dpdk/frames.h"
#include "shared/dpdk/objects.h"

namespace wiremul {

PayloadSupply::PayloadSupply(uint32_t lane) : pool_(find_frame_pool(lane)), ring_(find_payload_ring(lane)) {}

std::byte* const* PayloadSupply::buffers() {
  if (held_ - used_ >= kMostFramesPerTile) return &bytes_[used_];
  flush();
  std::copy(stock_.begin() + used_, stock_.begin() + held_, stock_.begin());
  held_ -= used_;
  used_ = flushed_ = 0;
  // Past the pool's cache, which would keep back buffers that the TX worker needs for fences.
  if (rte_mempool_generic_get(pool_, reinterpret_cast<void**>(&stock_[held_]), kStock - held_, nullptr) != 0)
    return nullptr;
  held_ = kStock;
  std::ranges::transform(stock_, bytes_.begin(), fresh_bytes_of);
  return bytes_.data();
}

void PayloadSupply::flush() {
  // The ring has room for the whole pool.
  rte_ring_sp_enqueue_bulk(ring_, reinterpret_cast<void**>(stock_.data() + flushed_), used_ - flushed_,
                           nullptr);
  flushed_ = used_;
}

}  // namespace wiremul
