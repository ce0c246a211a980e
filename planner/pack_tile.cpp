#include "planner/pack_tile.h"

#include <algorithm>
#include <bit>

#include "shared/wire/register_frame.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planner/pack_tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "planner/checksum-inl.h"
#include "shared/wire/byte_order-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

constexpr uint32_t kPackedRows = 4;

class Packer {
 public:
  Packer(std::byte* const* buffers, std::vector<Descriptor>& frames) : buffers_(buffers), frames_(frames) {}

  // The payload of a new frame.
  int32_t* open(uint32_t output, uint32_t width) {
    std::byte* frame = *buffers_++;
    set_operation(frame, RegisterOperation::add, width);
    frames_.push_back({static_cast<uint16_t>(kFirstOutputRegister + output), kRegisterFrameBytes});
    return reinterpret_cast<int32_t*>(frame + kPayloadOffset);
  }

 private:
  std::byte* const* buffers_;
  std::vector<Descriptor>& frames_;
};

HWY_INLINE void put(hn::Vec<Words> terms, int32_t* to) {
  hn::StoreU(swap_bytes(Words(), terms), Words(), to);
}

// Each line is a run of terms for consecutive outputs already. Short runs share a frame.
uint64_t pack_columns(const TermTile tile, uint32_t first, const int32_t* weights, Packer packer) {
  const Words words;
  Checksum checksum;
  for (uint32_t start = 0; start < tile.length; start += kPayloadTerms) {
    const uint32_t length = std::min(tile.stride - start, kPayloadTerms);
    const uint32_t width = std::bit_ceil(length);
    for (uint32_t line = 0; line < tile.lines;) {
      int32_t* payload = packer.open(first + start, width);
      for (int32_t* run = payload; run != payload + kPayloadTerms; run += width, ++line) {
        const uint32_t filled = line < tile.lines ? length : 0;
        for (uint32_t at = 0; at < filled; at += hn::Lanes(words)) {
          const auto terms = hn::Load(words, tile.terms + line * tile.stride + start + at);
          checksum.add(terms, hn::LoadU(words, weights + first + start + at));
          put(terms, run + at);
        }
        std::fill(run + filled, run + width, 0);
      }
    }
  }
  return checksum.total();
}

// Makes runs of one term from each of four rows. The runs' order does not matter, so no term needs to
// leave its 128-bit block.
HWY_INLINE void put_interleaved(hn::Vec<Words> a, hn::Vec<Words> b, hn::Vec<Words> c, hn::Vec<Words> d,
                                int32_t* to) {
  const Words words;
#if HWY_TARGET != HWY_SCALAR
  const hn::Repartition<uint64_t, Words> pairs;
  const auto ab_low = hn::BitCast(pairs, hn::InterleaveLower(words, a, b));
  const auto ab_high = hn::BitCast(pairs, hn::InterleaveUpper(words, a, b));
  const auto cd_low = hn::BitCast(pairs, hn::InterleaveLower(words, c, d));
  const auto cd_high = hn::BitCast(pairs, hn::InterleaveUpper(words, c, d));
  a = hn::BitCast(words, hn::InterleaveLower(pairs, ab_low, cd_low));
  b = hn::BitCast(words, hn::InterleaveUpper(pairs, ab_low, cd_low));
  c = hn::BitCast(words, hn::InterleaveLower(pairs, ab_high, cd_high));
  d = hn::BitCast(words, hn::InterleaveUpper(pairs, ab_high, cd_high));
#endif
  put(a, to);
  put(b, to + hn::Lanes(words));
  put(c, to + 2 * hn::Lanes(words));
  put(d, to + 3 * hn::Lanes(words));
}

uint64_t pack_rows(const TermTile tile, uint32_t first, const int32_t* weights, Packer packer) {
  HWY_ALIGN static constexpr int32_t kNoTerms[TermFormer::kTileTerms] = {};
  constexpr uint32_t kColumns = kPayloadTerms / kPackedRows;
  const Words words;
  Checksum checksum;
  for (uint32_t line = 0; line < tile.lines; line += kPackedRows) {
    const int32_t* rows[kPackedRows];
    for (uint32_t row = 0; row < kPackedRows; ++row) {
      rows[row] = line + row < tile.lines ? tile.terms + (line + row) * tile.stride : kNoTerms;
    }
    for (uint32_t start = 0; start < tile.length; start += kColumns) {
      int32_t* payload = packer.open(first + line, kPackedRows);
      const uint32_t columns = std::min(tile.stride - start, kColumns);
      for (uint32_t at = 0; at < columns; at += hn::Lanes(words)) {
        const auto terms_of = [&](uint32_t row) HWY_ATTR {
          const auto terms = hn::Load(words, rows[row] + start + at);
          checksum.add(terms, hn::Set(words, weights[first + line + row]));
          return terms;
        };
        put_interleaved(terms_of(0), terms_of(1), terms_of(2), terms_of(3), payload + at * kPackedRows);
      }
      std::fill(payload + columns * kPackedRows, payload + kPayloadTerms, 0);
    }
  }
  return checksum.total();
}

uint64_t pack_any_tile(const TermTile& tile, uint32_t first, const int32_t* weights,
                       std::byte* const* buffers, std::vector<Descriptor>& frames) {
  const Packer packer(buffers, frames);
  return tile.order == Order::row_major ? pack_rows(tile, first, weights, packer)
                                        : pack_columns(tile, first, weights, packer);
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(pack_any_tile);

uint64_t pack_tile(const TermTile& tile, uint32_t first, const int32_t* checksum_weights,
                   std::byte* const* buffers, std::vector<Descriptor>& frames) {
  return HWY_DYNAMIC_DISPATCH(pack_any_tile)(tile, first, checksum_weights, buffers, frames);
}

void pack_reads(uint32_t registers, std::byte* const* buffers, std::vector<Descriptor>& frames) {
  for (uint32_t first = 0; first < registers; first += kPayloadRegisters) {
    set_operation(*buffers++, RegisterOperation::read);
    frames.push_back({static_cast<uint16_t>(first), kRegisterFrameBytes});
  }
}

}  // namespace wiremul
#endif
