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

// Makes the `length` descriptors of a tile, with zeros for the frames that are not sent.
template <Order order>
class LengthFrames {
 public:
  LengthFrames(const CounterLayout& layout, uint32_t first)
      : first_(first), per_output_(layout.per_output()), folded_(layout.folded) {}

  // For the vector at (line, at), on digit 0, if its values were zero.
  HWY_INLINE hn::Vec<Words> of_zeros(uint32_t line, uint32_t at) const {
    const auto outputs =
        order == Order::row_major ? hn::Set(Words(), first_ + line) : hn::Iota(Words(), first_ + at);
    return hn::Add(hn::Mul(outputs, hn::Set(Words(), per_output_)),
                   hn::Set(Words(), (folded_ ? kFoldedLengthOfZero : kLengthOfZero) << 16));
  }
  HWY_INLINE hn::Vec<Words> to_next_vector() const {
    return hn::Set(Words(), order == Order::row_major ? 0 : per_output_ * hn::Lanes(Words()));
  }
  HWY_INLINE hn::Vec<Words> to_next_digit() const { return hn::Set(Words(), folded_ ? 1 : 2); }

  HWY_INLINE hn::Vec<Words> carrying(hn::Vec<Words> zeros, hn::Vec<Words> values,
                                     hn::Vec<Words> terms) const {
    const auto signs = hn::ShiftRight<31>(terms);
    const auto lengths = hn::ShiftLeft<16>(values);
    return hn::IfThenElseZero(hn::Gt(values, hn::Zero(Words())),
                              hn::Add(zeros, hn::Sub(folded_ ? hn::Xor(lengths, signs) : lengths, signs)));
  }

 private:
  uint32_t first_;
  int32_t per_output_;
  bool folded_;
};

// For the terms of a line that are not one `length` frame each. Those that are one frame for each digit go
// to `words`, and it returns the end of what it put there.
template <Order order>
int32_t* encode_large_terms(const TermTile& tile, uint32_t line, const CounterLayout& layout, uint32_t first,
                            int32_t* words, std::vector<Descriptor>& frames) {
  const Words tag;
  const LengthFrames<order> lengths(layout, first);
  const EncodingRules rules = rules_of(layout);
  const bool by_length = layout.encoding == EncodingKind::length;
  const int last_shift = (layout.digits - 1) * rules.digit_bits;
  const int32_t* terms = tile.terms + line * tile.stride;
  for (uint32_t at = 0; at < tile.length; at += hn::Lanes(tag)) {
    const auto term = hn::Load(tag, terms + at);
    const auto magnitude = hn::Abs(term);
    auto repeated = hn::Gt(magnitude, hn::Set(tag, by_length ? rules.whole : 0));
    if (hn::AllFalse(tag, repeated)) continue;
    if (by_length) {
      const auto large = hn::IfThenElseZero(repeated, magnitude);
      repeated = hn::Gt(hn::ShiftRightSame(large, last_shift), hn::Set(tag, rules.per_frame));
      auto rest = hn::IfThenZeroElse(repeated, large);
      auto zeros = lengths.of_zeros(line, at);
      for (uint32_t digit = 1; digit <= layout.digits; ++digit, words += hn::Lanes(tag)) {
        const auto values =
            hn::And(rest, hn::Set(tag, digit == layout.digits ? -1 : (1 << rules.digit_bits) - 1));
        hn::Store(lengths.carrying(zeros, values, term), tag, words);
        rest = hn::ShiftRightSame(rest, rules.digit_bits);
        zeros = hn::Add(zeros, lengths.to_next_digit());
      }
    }
    uint8_t bits[8] = {};
    hn::StoreMaskBits(tag, repeated, bits);
    for (uint32_t lanes = bits[0] | bits[1] << 8; lanes != 0; lanes &= lanes - 1) {
      const uint32_t element = at + std::countr_zero(lanes);
      const uint32_t output = first + (order == Order::row_major ? line : element);
      encode_term(layout, output * layout.per_output(), terms[element], frames);
    }
  }
  return words;
}

template <Order order>
uint64_t encode_lines(const TermTile& shared_tile, const CounterLayout layout, uint32_t first,
                      const int32_t* weights, std::vector<Descriptor>& frames) {
  constexpr bool by_rows = order == Order::row_major;
  constexpr size_t kMostLengthDigits = 4;
  const TermTile tile = shared_tile;
  const Words tag;
  const LengthFrames<order> lengths(layout, first);
  const auto largest_single =
      hn::Set(tag, layout.encoding == EncodingKind::length ? rules_of(layout).whole : 0);

  HWY_ALIGN int32_t words[(1 + kMostLengthDigits) * TermFormer::kRounded.terms + 4 * kTermPadding];
  int32_t* end = words;
  Checksum checksum;
  LineFetcher fetcher(tile.upcoming, tile.length / hn::Lanes(tag));
  for (uint32_t line = 0; line < tile.lines; ++line) {
    const int32_t* terms = tile.terms + line * tile.stride;
    const auto line_weight = hn::Set(tag, weights[by_rows ? first + line : first]);
    auto zeros = lengths.of_zeros(line, 0);
    auto largest = hn::Zero(tag);
    fetcher.start(line);
    for (uint32_t at = 0; at < tile.length; at += hn::Lanes(tag), end += hn::Lanes(tag)) {
      fetcher.step();
      const auto term = hn::Load(tag, terms + at);
      checksum.add(term, by_rows ? line_weight : hn::LoadU(tag, weights + first + at));
      const auto magnitude = hn::Abs(term);
      largest = hn::Max(largest, magnitude);
      hn::Store(
          lengths.carrying(zeros, hn::IfThenZeroElse(hn::Gt(magnitude, largest_single), magnitude), term),
          tag, end);
      zeros = hn::Add(zeros, lengths.to_next_vector());
    }
    if (!hn::AllFalse(tag, hn::Gt(largest, largest_single)))
      end = encode_large_terms<order>(tile, line, layout, first, end, frames);
  }
  if (layout.encoding == EncodingKind::length) {
    const auto* descriptors = reinterpret_cast<const Descriptor*>(words);
    frames.insert(frames.end(), descriptors, descriptors + drop_zeros(words, end - words));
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
