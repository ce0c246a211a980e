#pragma once

#include "controller/model/job_builder.h"
#include "controller/model/rows.h"

namespace wiremul {

// RoPE for the positions of one batch. Every layer uses the same angles.
class Rotation {
 public:
  Rotation(const Rope& rope, const Heads& heads, uint32_t first_position, size_t tokens);

  // Does nothing for a model without RoPE.
  void apply(JobBuilder& jobs, Rows& queries, Rows& keys) const;

 private:
  void add_sums(JobBuilder& jobs, Rows& vectors, Rows& partners) const;

  size_t pair_distance_;
  Rows cosines_;  // Repeated for every query head.
  Rows sines_;    // Likewise, and negated for the first of each pair.
};

}  // namespace wiremul
