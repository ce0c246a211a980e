#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "controller/calculator/calculator.h"
#include "controller/checkpoint/checkpoint.h"

namespace wiremul {

inline constexpr uint32_t kDefaultContext = 8192;

struct ModelOptions {
  // Tokens that the KV cache can hold. Zero is the trained context, but at most kDefaultContext.
  uint32_t context = 0;
  bool average_experts = false;  // The paper's stand-in for routing: every expert, with equal weight.
  bool lookup_tables = false;    // The paper's 64-bin tables for GELU, SiLU and exp.
};

struct ModelInfo {
  std::string architecture;  // "gpt2", "llama", "qwen3" or "gpt-oss".
  uint32_t vocabulary = 0;
  uint32_t context = 0;  // What this instance can hold.
  uint32_t trained_context = 0;
  uint32_t layers = 0;
  uint32_t width = 0;  // Of the hidden state.
};

// After which of the tokens a prediction is wanted.
enum class Logits { none, last, all };

// Gets the hidden state after a layer, [tokens, width], for one batch of tokens at a time.
using LayerObserver = std::function<void(uint32_t layer, std::span<const float> hidden)>;

// A transformer and its KV cache. Every sum is the calculator's; the host only scales, looks up and compares.
class Model {
 public:
  // Tokens share jobs in batches of this many. How a text is cut into calls and batches changes no bit.
  static constexpr uint32_t kBatchTokens = 32;

  // Reads no large tensor, so a second instance is cheap. Whatever cannot be run exactly is an InputError.
  // The calculator must outlive the model; the checkpoint need not.
  Model(const Checkpoint& checkpoint, Calculator& calculator, const ModelOptions& options = {});
  ~Model();

  const ModelInfo& info() const;
  uint32_t position() const;  // Tokens in the KV cache.

  // Appends tokens to the KV cache. `logits` holds `vocabulary` floats for each wanted prediction.
  void forward(std::span<const int32_t> tokens, Logits wanted, std::span<float> logits = {});
  // Forgets all but the first `keep` tokens.
  void reset(uint32_t keep = 0);
  void observe(LayerObserver observer);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wiremul
