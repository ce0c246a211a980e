#pragma once

#include <array>

#include "shared/contract/contract.h"

namespace wiremul {

// The checksum weight of each output of a part.
struct ChecksumWeights {
  // Small enough that 64 products with 16-bit terms add up in 32 bits.
  static constexpr int kPieceBits = 10;
  static constexpr int kPieces = kChecksumWeightBits / kPieceBits;
  static constexpr size_t kStride = kSlotCounters + 64;  // A frame may reach beyond the last output.

  std::array<int32_t, kStride> whole{};
  std::array<int16_t, kPieces * kStride> pieces{};  // All least pieces first.

  void draw(uint32_t epoch, uint32_t outputs) {
    for (uint32_t output = 0; output < outputs; ++output) {
      const int32_t weight = whole[output] = checksum_weight(epoch, output);
      for (int piece = 0; piece < kPieces; ++piece)
        pieces[piece * kStride + output] =
            static_cast<int16_t>(weight >> piece * kPieceBits & ((1 << kPieceBits) - 1));
    }
  }
};

}  // namespace wiremul
