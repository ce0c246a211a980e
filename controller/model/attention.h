#pragma once

#include "controller/model/job_builder.h"
#include "controller/model/kv_cache.h"
#include "controller/model/lookups.h"
#include "controller/model/rotation.h"
#include "controller/model/rows.h"

namespace wiremul {

// What attention needs to know of a batch, in every layer.
struct AttentionBatch {
  Heads heads;
  uint32_t first_position;
  Rotation rotation;
  Lookup lookup;
};

// Stores the keys and values of `inputs` in the cache, and adds what they attend to into `hidden`.
void add_attention(JobBuilder& jobs, const Attention& attention, const AttentionBatch& batch,
                   const LayerCache& cache, const Rows& inputs, Rows& hidden);

}  // namespace wiremul
