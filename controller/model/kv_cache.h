#pragma once

#include <memory>
#include <span>

#include "controller/model/transformer.h"
#include "shared/base/mapping.h"

namespace wiremul {

struct Positions {
  uint32_t first;
  uint32_t count;
};

// One layer's keys and values. A head's positions are contiguous, so any run of them is a matrix in place.
class LayerCache {
 public:
  LayerCache(std::span<float> floats, const Heads& heads, uint32_t context)
      : floats_(floats), heads_(heads), context_(context) {}

  // `keys` and `values` hold all heads.
  void store(uint32_t position, std::span<const float> keys, std::span<const float> values) const;
  Matrix keys(uint32_t head, Positions positions) const;    // A row for each position.
  Matrix values(uint32_t head, Positions positions) const;  // A column for each position.

 private:
  std::span<float> slice(uint32_t track, Positions positions) const;

  std::span<float> floats_;  // [keys of each head, then values of each head][position][width]
  Heads heads_;
  uint32_t context_;
};

// Shared with the planners, and backed by memory only as far as it has been written.
class KvCache {
 public:
  KvCache(uint32_t layers, const Heads& heads, uint32_t context);

  std::shared_ptr<const Mapping> mapping() const { return mapping_; }
  LayerCache layer(uint32_t index);

 private:
  Heads heads_;
  uint32_t context_;
  size_t layer_floats_;
  std::shared_ptr<Mapping> mapping_;
};

}  // namespace wiremul
