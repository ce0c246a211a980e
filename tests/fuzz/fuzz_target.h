#pragma once

#include <cstddef>
#include <cstdlib>
#include <span>

namespace wiremul {

// Each target defines this. It may throw an InputError; any other exception or a crash is a finding.
void fuzz(std::span<const std::byte> input);

inline void must_hold(bool promise) {
  if (!promise) std::abort();
}

}  // namespace wiremul
