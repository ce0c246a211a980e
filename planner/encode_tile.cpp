#include "planner/encode_tile.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planner/encode_tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "planner/checksum-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

// For each mask of eight lanes, the lanes that it selects. Highway 1.0's Compress copies its table at each
// call.
constexpr auto kSelectedLanes = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (uint32_t mask = 0; mask < table.size(); ++mask) {
    for (uint32_t rest = mask, at = 0; rest != 0; rest &= rest - 1)
      table[mask][at++] = std::countr_zero(rest);
  }
  return table;
}();

// Moves the words that are not zero to the front, and counts them. A store whose address depends on a load
// holds up all later loads where speculative store bypass is off, as in many VMs. So loads come in groups.
size_t drop_zeros(int32_t* words, size_t count) {
  const hn::CappedTag<int32_t, 8> tag;
  const hn::Rebind<uint8_t, decltype(tag)> lane_bytes;
  const size_t lanes = hn::Lanes(tag);
  std::fill_n(words + count, 4 * lanes, 0);
  size_t kept = 0;
  for (size_t at = 0; at < count; at += 4 * lanes) {
    size_t sizes[4];
    const auto packed = [&](size_t index) HWY_ATTR {
      const auto vector = hn::Load(tag, words + at + index * lanes);
      uint8_t sent[8];
      hn::StoreMaskBits(tag, hn::Gt(vector, hn::Zero(tag)), sent);
      sizes[index] = hwy::PopCount(sent[0]);
      const auto selected = hn::PromoteTo(tag, hn::LoadU(lane_bytes, kSelectedLanes[sent[0]].data()));
      return hn::TableLookupLanes(vector, hn::IndicesFromVec(tag, selected));
    };
    const auto first = packed(0), second = packed(1), third = packed(2), fourth = packed(3);
    hn::StoreU(first, tag, words + kept);
    hn::StoreU(second, tag, words + (kept += sizes[0]));
    hn::StoreU(third, tag, words + (kept += sizes[1]));
    hn::StoreU(fourth, tag, words + (kept += sizes[2]));
    kept += sizes[3];
  }
  return kept;
}

// For the terms that are not one `length` frame each.
void encode_others(const TermTile& tile, uint32_t line, const CounterLayout& layout, uint32_t first,
                   int32_t single, std::vector<Descriptor>& frames) {
  const Words words;
  const int32_t* terms = tile.terms + line * tile.stride;
  for (uint32_t at = 0; at < tile.length; at += hn::Lanes(words)) {
    uint8_t bits[8] = {};
    hn::StoreMaskBits(words, hn::Gt(hn::Abs(hn::Load(words, terms + at)), hn::Set(words, single)), bits);
    for (uint32_t others = bits[0] | bits[1] << 8; others != 0; others &= others - 1) {
      const uint32_t element = at + std::countr_zero(others);
      const uint32_t output = first + (tile.order == Order::row_major ? line : element);
      encode_term(layout, output * layout.per_output(), terms[element], frames);
    }
  }
}

template <Order order>
uint64_t encode_lines(const TermTile tile, const CounterLayout layout, uint32_t first, const int32_t* weights,
                      std::vector<Descriptor>& frames) {
  constexpr bool by_rows = order == Order::row_major;
  const Words words;
  const uint32_t lanes = hn::Lanes(words);
  const int32_t per_output = layout.per_output();
  const int32_t single = layout.encoding == EncodingKind::length ? rules_of(layout).whole : 0;
  const auto largest_single = hn::Set(words, single);
  const auto zero_length = hn::Set(words, (layout.folded ? kFoldedLengthOfZero : kLengthOfZero) << 16);
  const auto counter_step = hn::Set(words, by_rows ? 0 : per_output * lanes);
  const auto lane_counters = hn::Mul(hn::Iota(words, 0), hn::Set(words, by_rows ? 0 : per_output));

  HWY_ALIGN int32_t singles[TermFormer::kTileTerms + 4 * kTermPadding];
  size_t count = 0;
  Checksum checksum;
  LineFetcher fetcher(tile.upcoming, tile.length / lanes);
  for (uint32_t line = 0; line < tile.lines; ++line) {
    const uint32_t output = by_rows ? first + line : first;
    const int32_t* terms = tile.terms + line * tile.stride;
    const auto line_weight = hn::Set(words, weights[output]);
    auto zero_frames = hn::Add(hn::Add(zero_length, lane_counters), hn::Set(words, output * per_output));
    auto largest = hn::Zero(words);
    fetcher.start(line);
    for (uint32_t at = 0; at < tile.length; at += lanes, count += lanes) {
      fetcher.step();
      const auto term = hn::Load(words, terms + at);
      checksum.add(term, by_rows ? line_weight : hn::LoadU(words, weights + first + at));
      const auto magnitude = hn::Abs(term);
      largest = hn::Max(largest, magnitude);
      const auto value = layout.folded ? hn::ShiftLeft<16>(term)
                                       : hn::Sub(hn::ShiftLeft<16>(magnitude), hn::ShiftRight<31>(term));
      const auto is_single =
          hn::AndNot(hn::Gt(magnitude, largest_single), hn::Gt(magnitude, hn::Zero(words)));
      hn::Store(hn::IfThenElseZero(is_single, hn::Add(zero_frames, value)), words, singles + count);
      zero_frames = hn::Add(zero_frames, counter_step);
    }
    if (!hn::AllFalse(words, hn::Gt(largest, largest_single)))
      encode_others(tile, line, layout, first, single, frames);
  }
  if (single != 0) {
    const auto* descriptors = reinterpret_cast<const Descriptor*>(singles);
    frames.insert(frames.end(), descriptors, descriptors + drop_zeros(singles, count));
  }
  return checksum.total();
}

uint64_t encode_any_tile(const TermTile& tile, const CounterLayout& layout, uint32_t first,
                         const int32_t* weights, std::vector<Descriptor>& frames) {
  return tile.order == Order::row_major
             ? encode_lines<Order::row_major>(tile, layout, first, weights, frames)
             : encode_lines<Order::column_major>(tile, layout, first, weights, frames);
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
