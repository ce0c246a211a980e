#pragma once

#include <optional>

#include "controller/cli/report.h"
#include "controller/scheduler/traffic.h"

namespace wiremul {

// The stretch of a run that its rates are taken from.
struct TokenWork {
  uint64_t tokens = 0;
  Traffic traffic;
  std::string_view caption;  // Which tokens these are.
};

Traffic traffic_between(const Traffic& earlier, const Traffic& later);

// Projections onto hardware. The NIC is the paper's: a ConnectX-3 that sends 14.2 Mpps into 40GbE.
double seconds_on_nic(const Traffic& traffic);
double seconds_reading_counters(const Traffic& traffic);

void report_traffic(Report& report, const Traffic& total, const std::optional<TokenWork>& work,
                    bool estimated);

}  // namespace wiremul
