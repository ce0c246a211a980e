#include "controller/calculator/precision.h"

namespace wiremul {

bool is_body(Role role) {
  return role == Role::attention_input || role == Role::attention_output || role == Role::expansion ||
         role == Role::gelu_input || role == Role::contraction;
}

double Precision::units_for(Role role) const {
  if (is_body(role)) return units;
  if (role == Role::attention) return attention_units;
  return role == Role::router ? router_units : head_units;
}

double Precision::threshold_for(Role role) const {
  if (role == Role::contraction) return down_threshold;
  return is_body(role) ? threshold : 0;
}

Precision precision_of(Preset preset) {
  switch (preset) {
    case Preset::fine:
      return {.units = 128, .attention_units = 256, .head_units = 256};
    case Preset::fast:
      return {.units = 16,
              .attention_units = 64,
              .head_units = 64,
              .threshold = 0.18,
              .down_threshold = 0.3,
              .gelu_threshold = 0.65,
              .shortlist = true};
    case Preset::paper:
      return {.paper = true};
    case Preset::standard:
      break;
  }
  return {};
}

}  // namespace wiremul
