#pragma once

#include <string_view>
#include <vector>

#include "shared/wire/switch_config.h"

namespace wiremul {

// What the NETCONF server sees of a data plane. Calls come one at a time, while frames flow.
class ForwardingPlane {
 public:
  virtual ~ForwardingPlane() = default;

  // Like the hardware, it never refuses: a filter that does not fit the TCAM silently does nothing,
  // and a filter that changed starts its counters again from zero.
  virtual void install(const SwitchConfig& config) = 0;
  // Every configured filter's counters. Bytes include the FCS.
  virtual SwitchCounters counters() const = 0;
  virtual void clear_counters(std::string_view filter) = 0;
  // The ports that have a cable.
  virtual std::vector<PortStatus> ports() const = 0;
};

}  // namespace wiremul
