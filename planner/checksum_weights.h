#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "shared/contract/contract.h"

namespace wiremul {

// The checksum weight of each output of a part. Reading may go a frame's width beyond the last.
struct ChecksumWeights {
  // Small enough that 64 products with 16-bit terms add up in 32 bits.
  static constexpr int kPieceBits = 10;
  static constexpr int kPieces = kChecksumWeightBits / kPieceBits;
  static constexpr uint32_t kOverhang = 64;

  std::vector<int32_t> whole;
  std::array<std::vector<int16_t>, kPieces> pieces;  // Least first.

  void draw(uint32_t epoch, uint32_t outputs) {
    whole.resize(outputs + kOverhang);
    for (uint32_t output = 0; output < outputs; ++output) whole[output] = checksum_weight(epoch, output);
    for (int piece = 0; piece < kPieces; ++piece) {
      pieces[piece].resize(whole.size());
      std::ranges::transform(whole, pieces[piece].begin(), [piece](int32_t weight) {
        return static_cast<int16_t>(weight >> piece * kPieceBits & ((1 << kPieceBits) - 1));
      });
    }
  }
};

}  // namespace wiremul
