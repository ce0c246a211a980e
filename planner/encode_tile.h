#pragma once

#include <cstdint>
#include <vector>

#include "shared/terms/tiles.h"
#include "shared/wire/encoding.h"

namespace wiremul {

// Appends a tile's frames, and gives its checksum. The tile's first output is output `first` of the part.
// `checksum_weights` go by output of the part, and may be read kTermPadding beyond the last.
uint64_t encode_tile(const TermTile& tile, const CounterLayout& layout, uint32_t first,
                     const int32_t* checksum_weights, std::vector<Descriptor>& frames);

}  // namespace wiremul
