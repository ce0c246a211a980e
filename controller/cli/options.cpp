#include "controller/cli/options.h"

#include "shared/base/error.h"

namespace wiremul {

Config ConfigOptions::load() const {
  const Config config = load_config(file, overrides);
  return soft ? with_soft_switches(config) : config;
}

Precision PrecisionOptions::resolve(Preset otherwise) const {
  Precision precision = precision_of(preset.value_or(otherwise));
  if (precision.paper && (units || threshold || down_threshold || gelu_threshold)) {
    throw InputError(
        "--precision paper has its own levels and thresholds; leave out --units and the thresholds");
  }
  precision.units = units.value_or(precision.units);
  precision.attention_units = attention_units.value_or(precision.attention_units);
  precision.router_units = router_units.value_or(precision.router_units);
  precision.head_units = head_units.value_or(precision.head_units);
  precision.threshold = threshold.value_or(precision.threshold);
  precision.down_threshold = down_threshold.value_or(threshold.value_or(precision.down_threshold));
  precision.gelu_threshold = gelu_threshold.value_or(threshold.value_or(precision.gelu_threshold));
  precision.shortlist = shortlist.value_or(precision.shortlist);
  if (!precision.shortlist && (shortlist_rows || shortlist_threshold)) {
    throw InputError("the head has no shortlist to adjust; add --head shortlist");
  }
  precision.shortlist_rows = shortlist_rows.value_or(precision.shortlist_rows);
  precision.shortlist_threshold = shortlist_threshold.value_or(precision.shortlist_threshold);
  precision.small_sums_on_host = small_sums_on_host;
  return precision;
}

}  // namespace wiremul
