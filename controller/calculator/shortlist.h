#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "controller/calculator/precision.h"

namespace wiremul {

// A sum whose highest outputs matter most, in two passes: every row's large terms, then the other terms of
// the best rows. Those rows get the bits that one pass gives, and the others keep the first as an estimate.
// A head's estimates are capped below the best eighth of the completed rows, so that none is a top token.
class Shortlist {
 public:
  explicit Shortlist(const Precision& precision) : precision_(precision) {}

  // Makes `sum` the first pass, if the precision asks for one and the sum is large enough to gain.
  void hold_back_small_terms(Role role, Sum& sum, size_t first_result);
  // Runs the second pass and corrects the first's results.
  void complete_best_rows(JobRunner& runner, const JobLabel& label, std::span<int64_t> results);

 private:
  struct HeldBack {
    Role role;
    Sum small_terms;
    size_t first_result;
    uint32_t rows;
  };

  Precision precision_;
  std::vector<HeldBack> held_;
};

}  // namespace wiremul
