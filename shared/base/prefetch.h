#pragma once

#include <cstddef>

namespace wiremul {

// For bytes that another core touched last, or that are still in memory.
inline void prefetch_bytes(const void* start, size_t size) {
  for (size_t at = 0; at < size; at += 64) __builtin_prefetch(static_cast<const std::byte*>(start) + at);
}

}  // namespace wiremul
