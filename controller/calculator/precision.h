#pragma once

#include <cstdint>

#include "controller/calculator/calculator.h"
#include "shared/config/config.h"

namespace wiremul {

// How products become terms. A kind of sum with U units has the step mean(abs(product)) / U.
struct Precision {
  double units = 32;  // For the body: every projection but the head.
  double attention_units = 128;
  double router_units = 1024;
  double head_units = 128;
  // Body terms under this share of the mean are not sent. Down projections have their own, since their
  // inputs are mostly near zero, and a few large ones carry the sum.
  double threshold = 0;
  double down_threshold = 0;
  // Of GELU's inputs, only the highest third get their terms under this share of the mean.
  double gelu_threshold = 0;
  // The body has the paper's 4-bit weights, 20-level activations and thresholds instead.
  bool paper = false;

  // The head sends each row's terms of at least this many means, then the rest for the best rows.
  bool shortlist = false;
  double shortlist_threshold = 1.75;
  uint32_t shortlist_rows = 6144;

  bool small_sums_on_host = false;

  double units_for(Role role) const;  // Role::small has none.
  double threshold_for(Role role) const;
};

Precision precision_of(Preset preset);

bool is_body(Role role);

}  // namespace wiremul
