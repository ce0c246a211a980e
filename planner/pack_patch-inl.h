// A patch is the terms of one frame: 64 from each of eight lines. Included once for each SIMD target.
#if defined(WIREMUL_PLANNER_PACK_PATCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WIREMUL_PLANNER_PACK_PATCH_INL_H
#undef WIREMUL_PLANNER_PACK_PATCH_INL_H
#else
#define WIREMUL_PLANNER_PACK_PATCH_INL_H
#endif

#include "planner/checksum-inl.h"
#include "planner/checksum_weights.h"
#include "shared/base/prefetch.h"
#include "shared/wire/byte_order-inl.h"
#include "shared/wire/register_frame.h"

HWY_BEFORE_NAMESPACE();
namespace wiremul::HWY_NAMESPACE {

// Where a patch goes.
struct PatchTarget {
  int16_t* payload;
  const int16_t* weights;  // The first piece of its first output's.
  const std::byte* later_frame;
  StoredLines later_weights;
};

// Fetches share `step` of `steps` of what later patches will read and write.
template <size_t steps>
HWY_INLINE void fetch_share(const PatchTarget& target, size_t step) {
  const StoredLines& lines = target.later_weights;
  for (size_t index = 0; index < kNarrowRun / steps; ++index) {
    const size_t line = step * (kNarrowRun / steps) + index;
    const uintptr_t start = reinterpret_cast<uintptr_t>(lines.start) + line * lines.stride;
    for (size_t quarter = 0; quarter < 4; ++quarter)
      __builtin_prefetch(reinterpret_cast<const void*>(start + quarter * (lines.bytes / 4)), 0, 2);
    prefetch_bytes(target.later_frame + kPayloadOffset + line * 128, 128);
  }
}

#if HWY_TARGET == HWY_SCALAR || !HWY_ARCH_X86
template <Order order, class Terms>
HWY_INLINE bool put_patch(const Terms terms, const PatchTarget target, Checksum& checksum) {
  bool fits = true;
  for (uint32_t line = 0; line < kNarrowRun; ++line) {
    for (uint32_t at = 0; at < kWideRun; at += hn::Lanes(Words())) {
      HWY_ALIGN int32_t lanes[kTermPadding];
      HWY_ALIGN int32_t weights[kTermPadding] = {};
      hn::Store(terms(line, at), Words(), lanes);
      for (uint32_t lane = 0; lane < hn::Lanes(Words()); ++lane) {
        constexpr bool by_rows = order == Order::row_major;
        fits &= std::abs(lanes[lane]) < INT16_MAX;
        target.payload[by_rows ? (at + lane) * kNarrowRun + line : line * kWideRun + at + lane] =
            __builtin_bswap16(lanes[lane]);
        for (int piece = 0; piece < ChecksumWeights::kPieces; ++piece)
          weights[lane] |= target.weights[piece * ChecksumWeights::kStride + (by_rows ? line : at + lane)]
                           << piece * ChecksumWeights::kPieceBits;
      }
      checksum.add(hn::Load(Words(), lanes), hn::Load(Words(), weights));
    }
  }
  return fits;
}
#else
using Shorts = hn::Repartition<int16_t, Words>;
constexpr size_t kWordLanes = hn::MaxLanes(Words());

// Takes 16-bit terms into a payload and a checksum.
class PatchWriter {
 public:
  // A lane of a 32-bit sum takes the products of this many vectors.
  static constexpr size_t kMostVectors = 32;
  using Weights = std::array<hn::Vec<Shorts>, ChecksumWeights::kPieces>;

  HWY_INLINE PatchWriter() : sums_{}, largest_(hn::Zero(Magnitudes())) {}

  template <class Vector>
  HWY_INLINE void put(Vector vector, const Weights& weights, int16_t* to) {
    const auto terms = hn::BitCast(Shorts(), vector);
    auto unused = hn::Zero(Words());
    for (size_t piece = 0; piece < weights.size(); ++piece) {
      sums_[piece] = hn::ReorderWidenMulAccumulate(Words(), terms, weights[piece], sums_[piece], unused);
      asm("" : "+v"(sums_[piece].raw));  // GCC would regroup the additions, and run out of registers.
    }
    largest_ = hn::Max(largest_, hn::BitCast(Magnitudes(), hn::Abs(terms)));
    hn::StoreU(swap_bytes(Shorts(), terms), Shorts(), to);
  }

  // Says whether no term was clipped.
  HWY_INLINE bool finish(Checksum& checksum) const {
    for (size_t piece = 0; piece < sums_.size(); ++piece)
      checksum.add(sums_[piece], hn::Set(Words(), 1 << piece * ChecksumWeights::kPieceBits));
    return hn::AllFalse(Magnitudes(), hn::Gt(largest_, hn::Set(Magnitudes(), INT16_MAX - 1)));
  }

 private:
  using Magnitudes = hn::RebindToUnsigned<Shorts>;

  std::array<hn::Vec<Words>, ChecksumWeights::kPieces> sums_;
  hn::Vec<Magnitudes> largest_;
};

// A run takes one term from each row. The runs' order does not matter, so none leaves its 128-bit block,
// which x86 fills with four lanes of each vector that it narrows.
template <class Terms>
HWY_INLINE void put_rows(const Terms& terms, const PatchTarget& target, size_t step, PatchWriter& writer) {
  const Shorts shorts;
  const hn::Repartition<uint64_t, Words> quads;
  const size_t at = step * kWordLanes;
  PatchWriter::Weights weights;
  for (size_t piece = 0; piece < weights.size(); ++piece)
    weights[piece] = hn::LoadDup128(shorts, target.weights + piece * ChecksumWeights::kStride);
  const auto pair = [&](size_t line) HWY_ATTR {
    alignas(16) static constexpr uint8_t kZip[16] = {0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
    const hn::Repartition<uint8_t, Words> bytes;
    const auto both = hn::BitCast(bytes, hn::ReorderDemote2To(shorts, terms(line, at), terms(line + 1, at)));
    return hn::BitCast(Words(), hn::TableLookupBytes(both, hn::LoadDup128(bytes, kZip)));
  };
  const auto put = [&](auto first_four, auto last_four, int16_t* to) HWY_ATTR {
    const auto low = hn::BitCast(quads, first_four);
    const auto high = hn::BitCast(quads, last_four);
    writer.put(hn::InterleaveLower(quads, low, high), weights, to);
    writer.put(hn::InterleaveUpper(quads, low, high), weights, to + 2 * kWordLanes);
  };
  const auto a = pair(0), b = pair(2), c = pair(4), d = pair(6);
  int16_t* to = target.payload + at * kNarrowRun;
  put(hn::InterleaveLower(Words(), a, b), hn::InterleaveLower(Words(), c, d), to);
  put(hn::InterleaveUpper(Words(), a, b), hn::InterleaveUpper(Words(), c, d), to + 4 * kWordLanes);
}

// Each line is a run of terms for consecutive outputs already. A step takes two vectors of four lines.
template <class Terms>
HWY_INLINE void put_columns(const Terms& terms, const PatchTarget& target, size_t step, PatchWriter& writer) {
  alignas(64) static constexpr auto kInOrder = [] {
    std::array<int32_t, kWordLanes> lanes{};
    for (size_t lane = 0; lane < kWordLanes; ++lane)
      lanes[lane] = lane % (kWordLanes / 2) / 2 * 4 + lane / (kWordLanes / 2) * 2 + lane % 2;
    return lanes;
  }();
  const size_t at = step / 2 * 2 * kWordLanes;
  PatchWriter::Weights weights;
  for (size_t piece = 0; piece < weights.size(); ++piece)
    weights[piece] = hn::LoadU(Shorts(), target.weights + piece * ChecksumWeights::kStride + at);
  for (size_t offset = 0; offset < 4; ++offset) {
    const size_t line = step % 2 * 4 + offset;
    const auto both = hn::ReorderDemote2To(Shorts(), terms(line, at), terms(line, at + kWordLanes));
    writer.put(
        hn::TableLookupLanes(hn::BitCast(Words(), both), hn::SetTableIndices(Words(), kInOrder.data())),
        weights, target.payload + line * kWideRun + at);
  }
}

// Writes terms(line, at) to a payload, and adds them to a checksum. If it returns false, a term may have been
// clipped to 16 bits.
template <Order order, class Terms>
HWY_INLINE bool put_patch(const Terms terms, const PatchTarget target, Checksum& checksum) {
  constexpr size_t kSteps = kWideRun / kWordLanes;
  constexpr size_t kStepsAtOnce = std::min(kSteps, PatchWriter::kMostVectors / 4);
  bool fits = true;
  for (size_t first = 0; first < kSteps; first += kStepsAtOnce) {
    PatchWriter writer;
    _Pragma("GCC unroll 1") for (size_t step = 0; step < kStepsAtOnce; ++step) {
      fetch_share<kStepsAtOnce>(target, step);
      if constexpr (order == Order::row_major) {
        put_rows(terms, target, first + step, writer);
      } else {
        put_columns(terms, target, first + step, writer);
      }
    }
    fits &= writer.finish(checksum);
  }
  return fits;
}
#endif

}  // namespace wiremul::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
