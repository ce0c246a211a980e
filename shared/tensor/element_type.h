#pragma once

#include <cstdint>
#include <string_view>

namespace wiremul {

enum class ElementType : uint8_t {
  f32,
  f16,
  bf16,
  q8_0,
  q4_0,
  q4_1,
  q5_0,
  q5_1,
  q2_k,
  q3_k,
  q4_k,
  q5_k,
  q6_k,
  iq4_nl,
  mxfp4,
  mxfp4_split,  // As safetensors holds it: 16 bytes a block, and the block's scale in a second tensor.
  i32,          // The integer types exist for exact products, and are never decoded to floats.
  i64,
};

// Elements are stored, and decoded, in whole blocks.
struct BlockShape {
  uint32_t elements;
  uint32_t bytes;
};

BlockShape block_shape(ElementType type);
std::string_view name_of(ElementType type);

}  // namespace wiremul
