// Between a block of values and a packet's big-endian entries. Counts are multiples of 16.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wiremul::allreduce {

// An entry is value * first * second. One float cannot hold every scale that is needed.
struct Scale {
  float first;
  float second;
  float inverse_of_first;
};

struct Magnitude {
  uint32_t largest_finite;  // The bits of a float.
  bool all_finite;
};

Magnitude measure_floats(const float* values, size_t count);
// Values that are not finite become zeros.
void encode_floats(const float* values, size_t count, Scale scale, std::byte* entries);
void decode_floats(const std::byte* entries, size_t count, Scale scale, float* values);
void encode_integers(const int32_t* values, size_t count, std::byte* entries);
void decode_integers(const std::byte* entries, size_t count, int32_t* values);

}  // namespace wiremul::allreduce
