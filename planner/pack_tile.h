// The register encoding: terms to payloads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "planner/checksum_weights.h"
#include "shared/terms/tiles.h"
#include "shared/wire/encoding.h"

namespace wiremul {

// No tile needs more frames, with all three digits, and nor do the reads of a slot.
inline constexpr uint32_t kMostFramesPerTile = 64;
// A buffer was last used a window of frames ago, so it is fetched this far ahead. `buffers` must have that
// many more entries, which may be null.
inline constexpr uint32_t kFramesAhead = 2;

// Like encode_tile(), but it also fills one of `buffers`, in order, for each descriptor that it appends.
uint64_t pack_tile(const TermTile& tile, uint32_t first, const ChecksumWeights& weights,
                   std::byte* const* buffers, std::vector<Descriptor>& frames);

// The frames that ask for a slot's first `registers` registers.
void pack_reads(uint32_t registers, std::byte* const* buffers, std::vector<Descriptor>& frames);

}  // namespace wiremul
