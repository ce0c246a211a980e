#pragma once

#include <cstdint>
#include <span>

namespace wiremul {

// Of the reads that a switch offers, given by their sizes, the index of the one to start with so that
// `counters` counters are read in the least time.
size_t choose_read(std::span<const uint32_t> sizes, uint64_t counters);

}  // namespace wiremul
