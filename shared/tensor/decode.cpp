#include "shared/tensor/decode.h"

#include <cstring>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shared/tensor/decode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "shared/tensor/blocks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE::decoding {

// A tile as bytes.
struct Source {
  const uint8_t* start;
  size_t line_bytes;
  size_t lines;
  size_t length;
  BlockShape block;
};

void copy_floats(Source source, float* out, size_t out_stride) {
  for (size_t line = 0; line < source.lines; ++line) {
    std::memcpy(out + line * out_stride, source.start + line * source.line_bytes,
                source.length * sizeof(float));
  }
}

template <auto widen>
void decode_halves(Source source, float* out, size_t out_stride) {
  for (size_t line = 0; line < source.lines; ++line, out += out_stride) {
    const uint8_t* bytes = source.start + line * source.line_bytes;
    size_t i = 0;
    for (; i + kLanes <= source.length; i += kLanes) {
      store(widen(hn::LoadU(kHalves, reinterpret_cast<const uint16_t*>(bytes + 2 * i))), out + i);
    }
    for (; i < source.length; ++i)
      out[i] = hn::GetLane(widen(hn::Set(kHalves, read<uint16_t>(bytes + 2 * i))));
  }
}

template <auto decode_block>
void decode_blocks(Source source, float* out, size_t out_stride) {
  for (size_t line = 0; line < source.lines; ++line, out += out_stride) {
    const uint8_t* block = source.start + line * source.line_bytes;
    for (size_t i = 0; i < source.length; i += source.block.elements, block += source.block.bytes) {
      decode_block(block, out + i);
    }
  }
}

void decode_split_blocks(Source source, const uint8_t* scales, float* out, size_t out_stride) {
  for (size_t line = 0; line < source.lines; ++line, out += out_stride, scales += source.line_bytes / 16) {
    const uint8_t* blocks = source.start + line * source.line_bytes;
    for (size_t k = 0; k < source.length / 32; ++k)
      decode_mxfp4_split(blocks + 16 * k, scales[k], out + 32 * k);
  }
}

}  // namespace wiremul::HWY_NAMESPACE::decoding

namespace wiremul::HWY_NAMESPACE {

void decode_tile_on_target(const Matrix& matrix, const Tile& tile, float* out, size_t out_stride) {
  using namespace decoding;
  const BlockShape block = block_shape(matrix.type);
  const size_t offset =
      tile.first_line * matrix.line_bytes + size_t{tile.first / block.elements} * block.bytes;
  const Source source{reinterpret_cast<const uint8_t*>(matrix.data) + offset, matrix.line_bytes, tile.lines,
                      tile.length, block};
  switch (matrix.type) {
    case ElementType::f32:
      return copy_floats(source, out, out_stride);
    case ElementType::f16:
      return decode_halves<widen_f16>(source, out, out_stride);
    case ElementType::bf16:
      return decode_halves<widen_bf16>(source, out, out_stride);
    case ElementType::q8_0:
      return decode_blocks<decode_q8_0>(source, out, out_stride);
    case ElementType::q4_0:
      return decode_blocks<decode_q4_0>(source, out, out_stride);
    case ElementType::q4_1:
      return decode_blocks<decode_q4_1>(source, out, out_stride);
    case ElementType::q5_0:
      return decode_blocks<decode_q5_0>(source, out, out_stride);
    case ElementType::q5_1:
      return decode_blocks<decode_q5_1>(source, out, out_stride);
    case ElementType::q2_k:
      return decode_blocks<decode_q2_k>(source, out, out_stride);
    case ElementType::q3_k:
      return decode_blocks<decode_q3_k>(source, out, out_stride);
    case ElementType::q4_k:
      return decode_blocks<decode_q4_or_q5_k<false>>(source, out, out_stride);
    case ElementType::q5_k:
      return decode_blocks<decode_q4_or_q5_k<true>>(source, out, out_stride);
    case ElementType::q6_k:
      return decode_blocks<decode_q6_k>(source, out, out_stride);
    case ElementType::iq4_nl:
      return decode_blocks<decode_iq4_nl>(source, out, out_stride);
    case ElementType::mxfp4:
      return decode_blocks<decode_mxfp4>(source, out, out_stride);
    case ElementType::mxfp4_split:
      return decode_split_blocks(source, reinterpret_cast<const uint8_t*>(matrix.scales) + offset / 16, out,
                                 out_stride);
    case ElementType::i32:
    case ElementType::i64:
      throw std::logic_error("integer matrices are never decoded to floats");
  }
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(decode_tile_on_target);

void decode_tile(const Matrix& matrix, const Tile& tile, float* out, size_t out_stride) {
  if (tile.length != 0) HWY_DYNAMIC_DISPATCH(decode_tile_on_target)(matrix, tile, out, out_stride);
}

}  // namespace wiremul
#endif
