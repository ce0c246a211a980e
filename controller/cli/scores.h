#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace wiremul {

// How well a run of predictions fits its text, and how close it is to the float reference's.
class Scores {
 public:
  // `next` is the token that followed; the text's last prediction has none.
  void add(std::span<const float> logits, std::span<const float> reference, std::optional<int32_t> next);

  double perplexity() const;
  double reference_perplexity() const;
  // KL(reference || ours) in nats, averaged over positions.
  double divergence() const { return divergence_ / positions_; }
  double top1_agreement() const { return agreements_ / positions_; }

 private:
  double positions_ = 0;
  double agreements_ = 0;
  double divergence_ = 0;
  double scored_ = 0;
  double surprise_ = 0;
  double reference_surprise_ = 0;
};

}  // namespace wiremul
