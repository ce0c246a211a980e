#pragma once

#include <rte_mbuf.h>

#include <algorithm>
#include <cstddef>
#include <span>

namespace wiremul {

using Frames = std::span<rte_mbuf*>;

inline std::byte* bytes_of(const rte_mbuf* frame) {
  return static_cast<std::byte*>(frame->buf_addr) + frame->data_off;
}

// Where a frame starts in a buffer that is fresh from one of our pools, without reading the buffer.
inline std::byte* fresh_bytes_of(rte_mbuf* frame) {
  return reinterpret_cast<std::byte*>(frame + 1) + RTE_PKTMBUF_HEADROOM;
}

// Both cache lines that a stage reads of a frame that is a little further on.
inline void prefetch_ahead(Frames frames, size_t index) {
  constexpr size_t kAhead = 12;
  rte_mbuf* later = frames[std::min(index + kAhead, frames.size() - 1)];
  __builtin_prefetch(later);
  __builtin_prefetch(fresh_bytes_of(later));
}

// rte_pktmbuf_free_bulk reads each buffer's second cache line, which nothing else here touches.
// Plain buffers of one pool, the usual case, can go back without that.
inline void free_frames(Frames frames) {
  if (frames.empty()) return;
  rte_mempool* pool = frames.front()->pool;
  uint64_t unusual = 0;
  for (const rte_mbuf* frame : frames) {
    unusual |= (frame->refcnt ^ 1u) | (frame->nb_segs ^ 1u) |
               (frame->ol_flags & (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL)) |
               (reinterpret_cast<uintptr_t>(frame->pool) ^ reinterpret_cast<uintptr_t>(pool));
  }
  if (unusual != 0) {
    rte_pktmbuf_free_bulk(frames.data(), frames.size());
  } else {
    rte_mempool_put_bulk(pool, reinterpret_cast<void**>(frames.data()), frames.size());
  }
}

}  // namespace wiremul
