#include "planner/encode_tile.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planner/encode_tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<int32_t, kTermPadding>;

// Each term is weighted before anything is added, so no row's sum ever exists here.
template <Order order>
uint64_t checksum_of(const TermTile tile, const int32_t* HWY_RESTRICT weights) {
#if HWY_TARGET == HWY_SCALAR
  uint64_t checksum = 0;
  for (uint32_t line = 0; line < tile.lines; ++line) {
    for (uint32_t at = 0; at < tile.length; ++at) {
      checksum += int64_t{tile.terms[line * tile.stride + at]} * weights[order == Order::row_major ? line : at];
    }
  }
  return checksum;
#else
  const Words words;
  const hn::Repartition<uint64_t, Words> wide;
  const auto odd_lanes = [&](auto vector) HWY_ATTR {
    return hn::BitCast(words, hn::ShiftRight<32>(hn::BitCast(wide, vector)));
  };
  auto checksum = hn::Zero(wide);
  for (uint32_t line = 0; line < tile.lines; ++line) {
    const int32_t* terms = tile.terms + line * tile.stride;
    const auto line_weight = hn::Set(words, order == Order::row_major ? weights[line] : 0);
    for (uint32_t at = 0; at < tile.length; at += hn::Lanes(words)) {
      const auto term = hn::Load(words, terms + at);
      const auto weight = order == Order::row_major ? line_weight : hn::LoadU(words, weights + at);
      const auto even = hn::BitCast(wide, hn::MulEven(term, weight));
      const auto odd = hn::BitCast(wide, hn::MulEven(odd_lanes(term), odd_lanes(weight)));
      checksum = hn::Add(checksum, hn::Add(even, odd));
    }
  }
  return hn::GetLane(hn::SumOfLanes(wide, checksum));
#endif
}

// Encodes the terms that are one `length` frame each, and leaves the others to encode_term().
template <Order order>
void encode_lines(const TermTile tile, const CounterLayout layout, uint32_t first, std::vector<Descriptor>& frames) {
  const Words words;
  const uint32_t lanes = hn::Lanes(words);
  const int32_t per_output = layout.per_output();
  const uint32_t single = layout.encoding == EncodingKind::length ? rules_of(layout).whole : 0;
  const auto largest_single = hn::Set(words, single);
  const auto zero_length = hn::Set(words, (layout.folded ? kFoldedLengthOfZero : kLengthOfZero) << 16);
  const auto counter_step = hn::Set(words, order == Order::row_major ? 0 : per_output * lanes);
  const auto lane_counters = hn::Mul(hn::Iota(words, 0), hn::Set(words, order == Order::row_major ? 0 : per_output));

  HWY_ALIGN int32_t singles[TermFormer::kTileTerms + kTermPadding];
  uint16_t others[TermFormer::kTileTerms];  // Where vectors start that hold another kind of term.
  size_t single_count = 0;
  size_t other_count = 0;
  for (uint32_t line = 0; line < tile.lines; ++line) {
    const uint32_t output = order == Order::row_major ? first + line : first;
    auto zero_frames = hn::Add(hn::Add(zero_length, lane_counters), hn::Set(words, output * per_output));
    for (uint32_t at = line * tile.stride; at < line * tile.stride + tile.length; at += lanes) {
      const auto term = hn::Load(words, tile.terms + at);
      const auto magnitude = hn::Abs(term);
      const auto other = hn::Gt(magnitude, largest_single);
      const auto value = layout.folded ? hn::ShiftLeft<16>(term)
                                       : hn::Sub(hn::ShiftLeft<16>(magnitude), hn::ShiftRight<31>(term));
      const auto sent = hn::AndNot(other, hn::Gt(magnitude, hn::Zero(words)));
      single_count += hn::CompressStore(hn::Add(zero_frames, value), sent, words, singles + single_count);
      others[other_count] = at;
      other_count += !hn::AllFalse(words, other);
      zero_frames = hn::Add(zero_frames, counter_step);
    }
  }

  const size_t before = frames.size();
  frames.resize(before + single_count);
  if (single_count != 0) std::memcpy(&frames[before], singles, single_count * sizeof(Descriptor));
  for (size_t index = 0; index < other_count; ++index) {
    const uint32_t start = others[index];
    const uint32_t output = first + (order == Order::row_major ? start / tile.stride : start % tile.stride);
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      const int32_t term = tile.terms[start + lane];
      if (static_cast<uint32_t>(std::abs(term)) <= single) continue;
      encode_term(layout, (order == Order::row_major ? output : output + lane) * per_output, term, frames);
    }
  }
}

uint64_t encode_any_tile(const TermTile& tile, const CounterLayout& layout, uint32_t first, const int32_t* weights,
                         std::vector<Descriptor>& frames) {
  if (tile.order == Order::row_major) {
    encode_lines<Order::row_major>(tile, layout, first, frames);
    return checksum_of<Order::row_major>(tile, weights + first);
  }
  encode_lines<Order::column_major>(tile, layout, first, frames);
  return checksum_of<Order::column_major>(tile, weights + first);
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(encode_any_tile);

uint64_t encode_tile(const TermTile& tile, const CounterLayout& layout, uint32_t first,
                     const int32_t* checksum_weights, std::vector<Descriptor>& frames) {
  return HWY_DYNAMIC_DISPATCH(encode_any_tile)(tile, layout, first, checksum_weights, frames);
}

}  // namespace wiremul
#endif
