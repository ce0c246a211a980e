#include "planner/pack_tile.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "planner/pack_tile.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "planner/pack_patch-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

template <Order order>
class TilePacker {
 public:
  TilePacker(const TermTile& tile, uint32_t first, const ChecksumWeights& weights, std::byte* const* buffers,
             std::vector<Descriptor>& frames)
      : tile_(tile), first_(first), weights_(weights), buffers_(buffers), frames_(frames) {}

  // Terms go straight into payloads, but for a tile's edges and for those that need several digits.
  // terms_from(line, at) gives the terms from that corner on.
  template <class TermsFrom>
  uint64_t pack(TermsFrom terms_from) {
    for (uint32_t line = 0; line < tile_.lines; line += kNarrowRun) {
      for (uint32_t at = 0; at < tile_.length; at += kWideRun) {
        const uint32_t whole = line + kNarrowRun <= tile_.lines ? (tile_.length - at) / kWideRun : 0;
        const uint32_t packed = whole == 0 ? 0 : pack_whole_patches(terms_from, line, at, whole);
        for (uint32_t patch = 0; patch < packed; ++patch, at += kWideRun) send(line, at, 0);
        if (at < tile_.length) pack_digits(line, at);
      }
    }
    return checksum_;
  }

  uint64_t pack_edges() {
    for (uint32_t line = 0; line < tile_.lines; line += kNarrowRun) {
      for (uint32_t at = 0; at < tile_.length; at += kWideRun) pack_digits(line, at);
    }
    return checksum_;
  }

 private:
  using Patch = std::array<int32_t, kPayloadTerms>;

  uint32_t output_of(uint32_t line, uint32_t at) const {
    return first_ + (order == Order::row_major ? line : at);
  }

  static int16_t* payload_of(std::byte* frame) { return reinterpret_cast<int16_t*>(frame + kPayloadOffset); }

  // Stops before a patch with a term beyond 16 bits, and says how many it has packed.
  template <class TermsFrom>
  HWY_NOINLINE uint32_t pack_whole_patches(TermsFrom terms_from, uint32_t line, uint32_t at, uint32_t count) {
    const auto band = terms_from(line, at);
    const size_t fetched = tile_.upcoming.bytes * kWideRun / tile_.length;
    std::byte* const* buffers = buffers_;
    PatchTarget target{
        .weights = &weights_.pieces[output_of(line, at)],
        .later_weights = {tile_.upcoming.start + line * tile_.upcoming.stride + at / kWideRun * fetched,
                          tile_.upcoming.stride, fetched}};
    Checksum checksum;
    size_t patch = 0;
    for (; patch < count; ++patch) {
      target.payload = payload_of(buffers[patch]);
      target.later_frame = buffers[patch + kFramesAhead];
      __builtin_prefetch(target.later_frame);
      Checksum with_patch = checksum;
      const auto terms = [&](size_t index, size_t element)
                             HWY_ATTR { return band(index, patch * kWideRun + element); };
      if (!put_patch<order>(terms, target, with_patch)) break;
      checksum = with_patch;
      target.later_weights.start += fetched;
      if (order == Order::column_major) target.weights += kWideRun;
    }
    checksum_ += checksum.total();
    return patch;
  }

  HWY_INLINE void send(uint32_t line, uint32_t at, uint32_t shift) {
    set_operation(*buffers_++, RegisterOperation::add, order == Order::row_major ? kNarrowRun : kWideRun,
                  shift);
    frames_.push_back(
        {static_cast<uint16_t>(kFirstOutputRegister + output_of(line, at)), kRegisterFrameBytes});
  }

  void form_patch(uint32_t line, uint32_t at, Patch& terms) const {
    const uint32_t lines = std::min(tile_.lines - line, kNarrowRun);
    std::fill(terms.begin() + lines * kWideRun, terms.end(), 0);
    if (!tile_.terms)
      return round_products(tile_.products.part(line, at, lines, kWideRun), {}, terms.data(), kWideRun);
    for (uint32_t index = 0; index < lines; ++index) {
      for (uint32_t element = 0; element < kWideRun; element += hn::Lanes(Words())) {
        const int32_t* formed = tile_.terms + (line + index) * tile_.stride + at + element;
        hn::Store(at + element < tile_.stride ? hn::Load(Words(), formed) : hn::Zero(Words()), Words(),
                  &terms[index * kWideRun + element]);
      }
    }
  }

  // Signed digits of 16 bits, least first, each in a frame of its own.
  HWY_NOINLINE void pack_digits(uint32_t line, uint32_t at) {
    const Words words;
    HWY_ALIGN Patch rest;
    form_patch(line, at, rest);
    for (uint32_t shift = 0;; shift += kPayloadTermBits) {
      auto any_left = hn::Zero(words);
      const auto take_digit = [&](size_t index, size_t element) HWY_ATTR {
        int32_t* terms = &rest[index * kWideRun + element];
        const auto term = hn::Load(words, terms);
        const auto digit = hn::ShiftRight<kPayloadTermBits>(hn::ShiftLeft<kPayloadTermBits>(term));
        const auto higher = hn::Sub(hn::ShiftRight<kPayloadTermBits>(term), hn::ShiftRight<31>(digit));
        hn::Store(higher, words, terms);
        any_left = hn::Or(any_left, higher);
        return digit;
      };
      Checksum checksum;
      const std::byte* later_frame = buffers_[kFramesAhead];
      put_patch<order>(
          take_digit,
          {payload_of(*buffers_), &weights_.pieces[output_of(line, at)], later_frame, {later_frame}},
          checksum);
      checksum_ += checksum.total() << shift;
      send(line, at, shift);
      if (hn::AllTrue(words, hn::Eq(any_left, hn::Zero(words)))) return;
    }
  }

  const TermTile& tile_;
  uint32_t first_;
  const ChecksumWeights& weights_;
  std::byte* const* buffers_;
  std::vector<Descriptor>& frames_;
  uint64_t checksum_ = 0;
};

uint64_t pack_any_tile(const TermTile& tile, uint32_t first, const ChecksumWeights& weights,
                       std::byte* const* buffers, std::vector<Descriptor>& frames) {
  TilePacker<Order::row_major> rows(tile, first, weights, buffers, frames);
  TilePacker<Order::column_major> columns(tile, first, weights, buffers, frames);
  // A diagonal is a single line, so it never fills a patch.
  if (tile.lines < kNarrowRun)
    return tile.order == Order::row_major ? rows.pack_edges() : columns.pack_edges();
  if (tile.terms) {  // Integers, which come by rows.
    return rows.pack([&](uint32_t line, uint32_t at) HWY_ATTR {
      return
          [corner = tile.terms + line * tile.stride + at, stride = tile.stride](size_t index, size_t element)
              HWY_ATTR { return hn::Load(Words(), corner + index * stride + element); };
    });
  }
  return with_rounder(tile.products, [&]<class Rounder>(const Rounder&) HWY_ATTR {
    const auto rounder_from = [&](uint32_t line, uint32_t at) HWY_ATTR {
      return Rounder(tile.products.part(line, at, kNarrowRun, tile.length));
    };
    if constexpr (Rounder::kAxis == InputAxis::line) {
      return columns.pack(rounder_from);
    } else {
      return rows.pack(rounder_from);
    }
  });
}

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wiremul {

HWY_EXPORT(pack_any_tile);

uint64_t pack_tile(const TermTile& tile, uint32_t first, const ChecksumWeights& weights,
                   std::byte* const* buffers, std::vector<Descriptor>& frames) {
  return HWY_DYNAMIC_DISPATCH(pack_any_tile)(tile, first, weights, buffers, frames);
}

void pack_reads(uint32_t registers, std::byte* const* buffers, std::vector<Descriptor>& frames) {
  for (uint32_t first = 0; first < registers; first += kPayloadRegisters) {
    set_operation(*buffers++, RegisterOperation::read);
    frames.push_back({static_cast<uint16_t>(first), kRegisterFrameBytes});
  }
}

}  // namespace wiremul
#endif
