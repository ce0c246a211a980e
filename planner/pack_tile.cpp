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

  // Products go straight into payloads, but for a tile's edges and for terms that need several digits.
  template <class Rounder>
  HWY_NOINLINE uint64_t pack_products() {
    Checksum checksum;
    const size_t fetched = tile_.upcoming.bytes * kWideRun / tile_.length;
    for (uint32_t line = 0; line < tile_.lines; line += kNarrowRun) {
      StoredLines to_fetch{tile_.upcoming.start + line * tile_.upcoming.stride, tile_.upcoming.stride,
                           fetched};
      for (uint32_t at = 0; at < tile_.length; at += kWideRun, to_fetch.start += fetched) {
        const ProductTile patch = tile_.products.part(line, at, kNarrowRun, kWideRun);
        Checksum with_patch = checksum;
        if (patch.lines == kNarrowRun && patch.length == kWideRun &&
            put_patch<order>(Rounder(patch), target_of(line, at, to_fetch), with_patch)) {
          checksum = with_patch;
          send(line, at, 0);
        } else {
          pack_digits(line, at, to_fetch);
        }
      }
    }
    return checksum.total() + digits_checksum_;
  }

  uint64_t pack_terms() {
    for (uint32_t line = 0; line < tile_.lines; line += kNarrowRun) {
      for (uint32_t at = 0; at < tile_.length; at += kWideRun) pack_digits(line, at, {});
    }
    return digits_checksum_;
  }

 private:
  using Patch = std::array<int32_t, kPayloadTerms>;

  uint32_t output_of(uint32_t line, uint32_t at) const {
    return first_ + (order == Order::row_major ? line : at);
  }

  PatchTarget target_of(uint32_t line, uint32_t at, const StoredLines& to_fetch) const {
    PatchTarget target{.payload = reinterpret_cast<int16_t*>(*buffers_ + kPayloadOffset),
                       .to_fetch = to_fetch};
    for (size_t piece = 0; piece < target.weights.size(); ++piece)
      target.weights[piece] = &weights_.pieces[piece][output_of(line, at)];
    return target;
  }

  HWY_INLINE void send(uint32_t line, uint32_t at, uint32_t shift) {
    set_operation(*buffers_++, RegisterOperation::add, order == Order::row_major ? kNarrowRun : kWideRun,
                  shift);
    frames_.push_back(
        {static_cast<uint16_t>(kFirstOutputRegister + output_of(line, at)), kRegisterFrameBytes});
  }

  void form_patch(uint32_t line, uint32_t at, const StoredLines& to_fetch, Patch& terms) const {
    const uint32_t lines = std::min(tile_.lines - line, kNarrowRun);
    std::fill(terms.begin() + lines * kWideRun, terms.end(), 0);
    if (!tile_.terms)
      return round_products(tile_.products.part(line, at, lines, kWideRun), to_fetch, terms.data(), kWideRun);
    for (uint32_t index = 0; index < lines; ++index) {
      for (uint32_t element = 0; element < kWideRun; element += hn::Lanes(Words())) {
        const int32_t* formed = tile_.terms + (line + index) * tile_.stride + at + element;
        hn::Store(at + element < tile_.stride ? hn::Load(Words(), formed) : hn::Zero(Words()), Words(),
                  &terms[index * kWideRun + element]);
      }
    }
  }

  // Signed digits of 16 bits, least first, each in a frame of its own.
  HWY_NOINLINE void pack_digits(uint32_t line, uint32_t at, const StoredLines& to_fetch) {
    const Words words;
    HWY_ALIGN Patch rest;
    form_patch(line, at, to_fetch, rest);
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
      put_patch<order>(take_digit, target_of(line, at, {reinterpret_cast<const std::byte*>(&rest)}),
                       checksum);
      digits_checksum_ += checksum.total() << shift;
      send(line, at, shift);
      if (hn::AllTrue(words, hn::Eq(any_left, hn::Zero(words)))) return;
    }
  }

  const TermTile& tile_;
  uint32_t first_;
  const ChecksumWeights& weights_;
  std::byte* const* buffers_;
  std::vector<Descriptor>& frames_;
  uint64_t digits_checksum_ = 0;
};

uint64_t pack_any_tile(const TermTile& tile, uint32_t first, const ChecksumWeights& weights,
                       std::byte* const* buffers, std::vector<Descriptor>& frames) {
  TilePacker<Order::row_major> rows(tile, first, weights, buffers, frames);
  TilePacker<Order::column_major> columns(tile, first, weights, buffers, frames);
  // A diagonal is a single line, so it never fills a patch.
  if (tile.terms || tile.lines < kNarrowRun)
    return tile.order == Order::row_major ? rows.pack_terms() : columns.pack_terms();
  return with_rounder(tile.products, [&]<class Rounder>(const Rounder&) HWY_ATTR {
    if constexpr (Rounder::kAxis == InputAxis::line) {
      return columns.pack_products<Rounder>();
    } else {
      return rows.pack_products<Rounder>();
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
