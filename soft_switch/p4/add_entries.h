#pragma once

#include <cstddef>

namespace wiremul::switchml {

// Both are big-endian, as on the wire, so that sums go into a reply as they are. They wrap around.
void add_entries(std::byte* sums, const std::byte* entries, size_t count);

}  // namespace wiremul::switchml
