#pragma once

#include <cstddef>
#include <cstdint>

namespace wiremul {

// registers[k % width] += term k << shift, for each big-endian term of an add frame's payload.
void add_terms(const std::byte* payload, uint32_t width, uint32_t shift, uint64_t* registers);

}  // namespace wiremul
