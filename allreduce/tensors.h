// A caller's values, as blocks that each fill one packet.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "allreduce/kernels.h"
#include "shared/switchml/packet.h"

namespace wiremul::allreduce {

// The last block, if it is short, lives in a copy that is padded with zeros.
template <class Value>
class Blocks {
 public:
  Blocks(std::span<Value> values, uint32_t entries)
      : values_(values), entries_(entries), whole_(values.size() / entries) {
    std::ranges::copy(tail(), padded_.begin());
  }

  size_t values() const { return values_.size(); }
  size_t count() const { return whole_ + !tail().empty(); }
  uint32_t entries() const { return entries_; }
  Value* operator[](size_t block) { return block < whole_ ? &values_[block * entries_] : padded_.data(); }
  void write_back() { std::copy_n(padded_.begin(), tail().size(), tail().begin()); }

 private:
  std::span<Value> tail() const { return values_.subspan(whole_ * entries_); }

  std::span<Value> values_;
  uint32_t entries_;
  size_t whole_;
  std::array<Value, switchml::kManyEntries> padded_{};
};

// Sums replace values in place. A block is encoded again for each retransmission, but decoded only once.
class WireTensor {
 public:
  virtual ~WireTensor() = default;

  virtual size_t values() const = 0;
  virtual size_t blocks() const = 0;
  // If so, the workers must agree on a block's exponents before it is encoded.
  virtual bool is_scaled() const = 0;
  virtual switchml::Exponents propose(size_t block) = 0;
  virtual void agree(size_t block, switchml::Exponents exponents) = 0;
  virtual void encode(size_t block, std::byte* entries) = 0;
  virtual void decode(size_t block, const std::byte* entries) = 0;
};

class IntegerTensor final : public WireTensor {
 public:
  IntegerTensor(std::span<int32_t> values, uint32_t entries) : blocks_(values, entries) {}

  size_t values() const override { return blocks_.values(); }
  size_t blocks() const override { return blocks_.count(); }
  bool is_scaled() const override { return false; }
  switchml::Exponents propose(size_t) override { return {}; }
  void agree(size_t, switchml::Exponents) override {}
  void encode(size_t block, std::byte* entries) override {
    encode_integers(blocks_[block], blocks_.entries(), entries);
  }
  void decode(size_t block, const std::byte* entries) override {
    decode_integers(entries, blocks_.entries(), blocks_[block]);
  }
  void finish() { blocks_.write_back(); }

 private:
  Blocks<int32_t> blocks_;
};

// The first exponent bounds a block's finite values. The second is 1 if it has others, which travel as zeros.
class FloatTensor final : public WireTensor {
 public:
  FloatTensor(std::span<float> values, uint32_t entries, uint32_t workers);

  size_t values() const override { return blocks_.values(); }
  size_t blocks() const override { return blocks_.count(); }
  bool is_scaled() const override { return true; }
  switchml::Exponents propose(size_t block) override;
  void agree(size_t block, switchml::Exponents exponents) override { agreed_[block] = exponents; }
  void encode(size_t block, std::byte* entries) override;
  void decode(size_t block, const std::byte* entries) override;

  // Once all is decoded: counts of NaN and each infinity, for every value of the blocks in which any worker
  // had one. Sum them over the workers before finish().
  std::span<int32_t> take_census();
  void finish();

 private:
  Scale scale_of(size_t block) const;

  Blocks<float> blocks_;
  float range_;  // What one worker may add, if sums are to fit 32 bits.
  std::vector<switchml::Exponents> agreed_;
  std::vector<std::pair<size_t, std::vector<int32_t>>> unusual_blocks_;
  std::vector<int32_t> census_;
};

}  // namespace wiremul::allreduce
