#include "controller/model/kv_cache.h"

#include <algorithm>

#include "controller/model/job_builder.h"

namespace wiremul {

void LayerCache::store(uint32_t position, std::span<const float> keys, std::span<const float> values) const {
  for (uint32_t head = 0; head < heads_.keys; ++head) {
    std::copy_n(&keys[head * heads_.width], heads_.width, slice(head, {position, 1}).begin());
    std::copy_n(&values[head * heads_.width], heads_.width, slice(heads_.keys + head, {position, 1}).begin());
  }
}

Matrix LayerCache::keys(uint32_t head, Positions positions) const {
  return matrix_over(slice(head, positions), heads_.width, Order::row_major);
}

Matrix LayerCache::values(uint32_t head, Positions positions) const {
  return matrix_over(slice(heads_.keys + head, positions), heads_.width, Order::column_major);
}

std::span<float> LayerCache::slice(uint32_t track, Positions positions) const {
  return floats_.subspan((size_t{track} * context_ + positions.first) * heads_.width,
                         size_t{positions.count} * heads_.width);
}

KvCache::KvCache(uint32_t layers, const Heads& heads, uint32_t context)
    : heads_(heads),
      context_(context),
      layer_floats_(size_t{2} * heads.keys * heads.width * context),
      mapping_(Mapping::of_zeros(layers * layer_floats_ * sizeof(float))) {}

LayerCache KvCache::layer(uint32_t index) {
  auto* floats = reinterpret_cast<float*>(mapping_->bytes().data());
  return {{floats + index * layer_floats_, layer_floats_}, heads_, context_};
}

}  // namespace wiremul
