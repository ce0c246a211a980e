#pragma once

#include <cstddef>

namespace wiremul {

// For bytes that another core touched last, or that are still in memory.
inline void prefetch_bytes(const void* start, size_t size) {
  for (size_t at = 0; at < size; at += 64) __builtin_prefetch(static_cast<const std::byte*>(start) + at);
}

// Also takes the bytes from other cores' caches. Without -march, the builtin would only fetch a copy.
inline void prefetch_to_write(const void* start, size_t size) {
  for (size_t at = 0; at < size; at += 64)
    asm("prefetchw %0" : : "m"(static_cast<const std::byte*>(start)[at]));
}

}  // namespace wiremul
