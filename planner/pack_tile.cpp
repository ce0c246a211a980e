#include "planner/pack_tile.h"

#include <algorithm>
#include <array>

#include "shared/wire/register_frame.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planner/pack_tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "planner/checksum-inl.h"
#include "shared/wire/byte_order-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

// Eight lines, of which `length` terms each belong in one frame.
struct Patch {
  std::array<const int32_t*, kNarrowRun> lines;
  uint32_t length;
};

#if HWY_TARGET == HWY_SCALAR
template <Order order>
void put_patch(const Patch& patch, int16_t* payload) {
  for (uint32_t line = 0; line < kNarrowRun; ++line) {
    for (uint32_t at = 0; at < patch.length; ++at) {
      payload[order == Order::row_major ? at * kNarrowRun + line : line * kWideRun + at] =
          __builtin_bswap16(patch.lines[line][at]);
    }
  }
}
#else
using Shorts = hn::Repartition<int16_t, Words>;

template <class Vector>
HWY_INLINE hn::Vec<Shorts> big_endian(Vector terms) {
  return swap_short_bytes(Shorts(), hn::BitCast(Shorts(), terms));
}

template <Order order>
HWY_INLINE void put_patch(const Patch patch, int16_t* HWY_RESTRICT payload) {
  const Words words;
  const uint32_t lanes = hn::Lanes(words);
  if constexpr (order == Order::column_major) {
    // Each line is a run of terms for consecutive outputs already.
    const hn::Rebind<int16_t, Words> half;
    for (uint32_t line = 0; line < kNarrowRun; ++line) {
      const auto shorts_at = [&](uint32_t at) HWY_ATTR {
        return hn::BitCast(Shorts(), hn::Load(words, patch.lines[line] + at));
      };
      uint32_t at = 0;
      for (; at + 2 * lanes <= patch.length; at += 2 * lanes) {
        hn::StoreU(big_endian(hn::ConcatEven(Shorts(), shorts_at(at + lanes), shorts_at(at))), Shorts(),
                   payload + line * kWideRun + at);
      }
      if (at < patch.length) {
        const auto last = big_endian(hn::ConcatEven(Shorts(), shorts_at(at), shorts_at(at)));
        hn::StoreU(hn::LowerHalf(half, last), half, payload + line * kWideRun + at);
      }
    }
  } else {
    // A run takes one term from each row. The runs' order does not matter, so none leaves its 128-bit block.
    const hn::Repartition<uint64_t, Words> quads;
    for (uint32_t at = 0; at < patch.length; at += lanes, payload += kNarrowRun * lanes) {
      const auto pair = [&](uint32_t line) HWY_ATTR {
        const auto odd =
            hn::BitCast(Shorts(), hn::ShiftLeft<16>(hn::Load(words, patch.lines[line + 1] + at)));
        return hn::BitCast(words, big_endian(hn::OddEven(
                                      odd, hn::BitCast(Shorts(), hn::Load(words, patch.lines[line] + at)))));
      };
      const auto a = pair(0), b = pair(2), c = pair(4), d = pair(6);
      const auto put = [&](auto first_four, auto last_four, int16_t* to) HWY_ATTR {
        const auto low = hn::BitCast(quads, first_four);
        const auto high = hn::BitCast(quads, last_four);
        hn::StoreU(hn::BitCast(Shorts(), hn::InterleaveLower(quads, low, high)), Shorts(), to);
        hn::StoreU(hn::BitCast(Shorts(), hn::InterleaveUpper(quads, low, high)), Shorts(), to + 2 * lanes);
      };
      put(hn::InterleaveLower(words, a, b), hn::InterleaveLower(words, c, d), payload);
      put(hn::InterleaveUpper(words, a, b), hn::InterleaveUpper(words, c, d), payload + 4 * lanes);
    }
  }
}
#endif

// Sends the low 16 bits of each term.
template <Order order>
void pack_digits(const TermTile tile, uint32_t first, uint32_t shift, std::byte* const*& buffers,
                 std::vector<Descriptor>& frames) {
  HWY_ALIGN static constexpr int32_t kNoTerms[kWideRun] = {};
  constexpr bool by_rows = order == Order::row_major;
  for (uint32_t line = 0; line < tile.lines; line += kNarrowRun) {
    for (uint32_t start = 0; start < tile.length; start += kWideRun) {
      Patch patch;
      patch.length = std::min(tile.stride - start, kWideRun);
      for (uint32_t index = 0; index < kNarrowRun; ++index) {
        patch.lines[index] =
            line + index < tile.lines ? tile.terms + (line + index) * tile.stride + start : kNoTerms;
      }
      std::byte* frame = *buffers++;
      set_operation(frame, RegisterOperation::add, by_rows ? kNarrowRun : kWideRun, shift);
      frames.push_back({static_cast<uint16_t>(kFirstOutputRegister + first + (by_rows ? line : start)),
                        kRegisterFrameBytes});
      auto* payload = reinterpret_cast<int16_t*>(frame + kPayloadOffset);
      if (patch.length < kWideRun) std::fill_n(payload, kPayloadTerms, 0);
      put_patch<order>(patch, payload);
    }
  }
}

// Leaves in `higher` what the terms hold beyond their signed low 16 bits, and says whether that is anything.
bool take_higher_digits(const TermTile& tile, int32_t* higher) {
  int32_t any = 0;
  for (uint32_t at = 0; at < tile.lines * tile.stride; ++at) {
    any |= higher[at] = (tile.terms[at] >> kPayloadTermBits) + (tile.terms[at] >> (kPayloadTermBits - 1) & 1);
  }
  return any != 0;
}

template <Order order>
uint64_t pack_lines(TermTile tile, uint32_t first, const int32_t* weights, std::byte* const* buffers,
                    std::vector<Descriptor>& frames) {
  const Words words;
  Checksum checksum;
  LineFetcher fetcher(tile.upcoming, tile.length / kTermPadding);
  auto magnitudes = hn::Zero(words);
  for (uint32_t line = 0; line < tile.lines; ++line) {
    const int32_t* terms = tile.terms + line * tile.stride;
    const auto line_weight = hn::Set(words, order == Order::row_major ? weights[first + line] : 0);
    fetcher.start(line);
    for (uint32_t group = 0; group < tile.length; group += kTermPadding) {
      fetcher.step();
      for (uint32_t at = 0; at < kTermPadding; at += hn::Lanes(words)) {
        const auto term = hn::Load(words, terms + group + at);
        checksum.add(
            term, order == Order::row_major ? line_weight : hn::LoadU(words, weights + first + group + at));
        magnitudes = hn::Or(magnitudes, hn::Abs(term));
      }
    }
  }
  pack_digits<order>(tile, first, 0, buffers, frames);
  if (!hn::AllFalse(words, hn::Gt(magnitudes, hn::Set(words, INT16_MAX)))) {
    HWY_ALIGN int32_t higher[TermFormer::kTileTerms];
    for (uint32_t shift = kPayloadTermBits; take_higher_digits(tile, higher); shift += kPayloadTermBits) {
      tile.terms = higher;
      pack_digits<order>(tile, first, shift, buffers, frames);
    }
  }
  return checksum.total();
}

uint64_t pack_any_tile(const TermTile& tile, uint32_t first, const int32_t* weights,
                       std::byte* const* buffers, std::vector<Descriptor>& frames) {
  return tile.order == Order::row_major
             ? pack_lines<Order::row_major>(tile, first, weights, buffers, frames)
             : pack_lines<Order::column_major>(tile, first, weights, buffers, frames);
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
