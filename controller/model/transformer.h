#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "controller/calculator/calculator.h"

namespace wiremul {

// What every architecture is loaded into. Matrices point into the model's files.

struct Linear {
  Weights weights;
  std::vector<float> bias;  // May be empty.

  uint32_t outputs() const { return weights.matrix.rows; }
};

// LayerNorm if it has a bias, otherwise RMSNorm.
struct Norm {
  std::vector<float> gain;
  std::vector<float> bias;
  double epsilon = 0;
};

struct Heads {
  uint32_t queries = 0;
  uint32_t keys = 0;  // Each serves queries / keys neighbouring query heads.
  uint32_t width = 0;
};

struct Rope {
  std::vector<float> frequencies;  // Radians a position, for each pair of a head. Empty without RoPE.
  float magnitude = 1;             // YaRN lengthens the vectors that it rotates.
  bool adjacent_pairs = false;     // Pair i is (2i, 2i + 1) instead of (i, i + width / 2).
};

struct Attention {
  Linear query;
  Linear key;
  Linear value;
  Linear output;
  std::optional<Norm> query_norm;  // Over each head; both or neither.
  std::optional<Norm> key_norm;
  std::vector<float> sinks;  // For each query head, a score that has no value. May be empty.
  uint32_t window = 0;       // Positions that a token sees, its own included. Zero is all.
};

enum class Activation { gelu, swiglu, clamped_swiglu };

struct Expert {
  // For SwiGLU either the gate and the up projection, or one matrix whose rows alternate between them.
  std::vector<Linear> expansions;
  Linear contraction;
};

struct FeedForward {
  Activation activation = Activation::gelu;
  float limit = 0;  // Of clamped_swiglu.
  std::vector<Expert> experts;
  std::optional<Linear> router;  // Without one there is a single expert.
  uint32_t experts_per_token = 1;
};

struct Layer {
  Norm attention_norm;
  Attention attention;
  Norm feed_forward_norm;
  FeedForward feed_forward;
};

struct Transformer {
  uint32_t width = 0;
  uint32_t trained_context = 0;
  Heads heads;
  Rope rope;
  Matrix token_embedding;
  std::optional<Matrix> position_embedding;
  std::vector<Layer> layers;
  Norm final_norm;
  Linear head;
};

}  // namespace wiremul
