// A matrix that lives in filter terms.
//
// For each output and each of 8 bit planes, the host sends all of x, with input j from source_of_input(j).
// Those frames are the same whatever W is. A term for each set bit of |W[i,j]| picks out its frames, and
// counts them on output i's counter for that plane and for the weight's sign. The switch discards the rest.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "controller/topology/plan.h"
#include "shared/wire/encoding.h"

namespace wiremul {

inline constexpr uint32_t kWeightPlanes = 8;
inline constexpr int64_t kLargestHeldWeight = (1 << kWeightPlanes) - 1;
inline constexpr int64_t kLargestHeldInput = 1 << 23;  // So that any product is one term.
inline constexpr uint32_t kLongestHeldSide = 2048;

class HeldWeights {
 public:
  struct Weight {
    uint32_t column;
    int32_t value;
  };
  // Frames that add `scale` times W·values to the result.
  struct Pass {
    int64_t scale;
    std::vector<int32_t> values;
  };
  struct Counter {
    uint32_t row;
    int64_t scale;  // A power of two, with the weights' sign.
    std::string name;
  };

  // `weights` is row-major. A matrix that one commit cannot hold is an InputError.
  HeldWeights(const Config& config, uint32_t rows, uint32_t columns, std::span<const int64_t> weights);

  uint32_t rows() const { return rows_.size(); }
  uint32_t columns() const { return columns_; }
  // Those that are not zero.
  std::span<const Weight> weights_in(uint32_t row) const { return rows_[row]; }
  const std::vector<Counter>& counters() const { return counters_; }
  const NetworkPlan& plan() const { return plan_; }
  int tcam_terms() const;

  // A pass for each digit of the inputs and, with `count`, for each sign.
  std::vector<Pass> passes_for(std::span<const int32_t> inputs) const;
  // What carries one value to one plane of one output.
  std::vector<Descriptor> frames_of(int32_t value) const;
  int64_t value_of(Tally counted) const;

 private:
  std::vector<FilterTerm> make_terms();

  CounterLayout layout_;
  uint32_t columns_;
  std::vector<std::vector<Weight>> rows_;
  std::vector<Counter> counters_;
  NetworkPlan plan_;
};

}  // namespace wiremul
