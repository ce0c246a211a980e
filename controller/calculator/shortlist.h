#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "controller/calculator/precision.h"

namespace wiremul {

// A vocabulary head in two passes: every row's large terms, then the other terms of the best rows.
// Those rows get the bits that the full head gives. The others keep their first pass as an estimate,
// capped below the best eighth of the completed rows, so that no estimate ranks among the top tokens.
class Shortlist {
 public:
  explicit Shortlist(const Precision& precision) : precision_(precision) {}

  // Makes `head` the first pass, if the precision asks for one and the head is large enough to gain.
  void hold_back_small_terms(Sum& head, size_t first_result);
  // Runs the second pass and corrects the first's results.
  void complete_best_rows(JobRunner& runner, const JobLabel& label, std::span<int64_t> results);

 private:
  struct Head {
    Sum small_terms;
    size_t first_result;
    uint32_t rows;
  };

  Precision precision_;
  std::vector<Head> heads_;
};

}  // namespace wiremul
