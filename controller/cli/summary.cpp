#include "controller/cli/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "shared/wire/frame.h"

namespace wiremul {
namespace {

constexpr double kNicFramesPerSecond = 14.2e6;
constexpr double kLineBitsPerSecond = 40e9;

double ratio(uint64_t amount, double per) { return per > 0 ? static_cast<double>(amount) / per : 0; }

double seconds_at_line_rate(const Traffic& traffic) {
  return (static_cast<double>(traffic.bytes) + kWireOverhead * static_cast<double>(traffic.frames)) * 8 /
         kLineBitsPerSecond;
}

std::string volume_of(const Traffic& traffic, double per) {
  return fmt::format("{} frames, {}", format_count(ratio(traffic.frames, per)),
                     format_count(ratio(traffic.bytes, per), "B"));
}

void report_tokens(Report& report, const TokenWork& work, bool estimated) {
  const auto tokens = static_cast<double>(work.tokens);
  const double rate = ratio(work.tokens, work.traffic.seconds);
  report.set("tokens_per_second", rate);
  report.set("frames_per_token", ratio(work.traffic.frames, tokens));
  report.set("bytes_per_token", ratio(work.traffic.bytes, tokens));
  report.summarise("per token",
                   estimated ? fmt::format("about {} ({})", volume_of(work.traffic, tokens), work.caption)
                             : fmt::format("{}, {:.3g} tokens/s ({})", volume_of(work.traffic, tokens), rate,
                                           work.caption));
}

}  // namespace

Traffic traffic_between(const Traffic& earlier, const Traffic& later) {
  return {.frames = later.frames - earlier.frames,
          .bytes = later.bytes - earlier.bytes,
          .resends = later.resends - earlier.resends,
          .seconds = later.seconds - earlier.seconds,
          .read_rounds = later.read_rounds - earlier.read_rounds,
          .counters_in_largest_reads = later.counters_in_largest_reads - earlier.counters_in_largest_reads};
}

double seconds_on_nic(const Traffic& traffic) {
  return std::max(ratio(traffic.frames, kNicFramesPerSecond), seconds_at_line_rate(traffic));
}

double seconds_reading_counters(const Traffic& traffic) {
  return read_seconds(static_cast<double>(traffic.read_rounds),
                      static_cast<double>(traffic.counters_in_largest_reads));
}

void report_traffic(Report& report, const Traffic& total, const std::optional<TokenWork>& work,
                    bool estimated) {
  report.set("frames", total.frames);
  report.set("bytes", total.bytes);
  report.set("resends", total.resends);
  report.set("seconds", total.seconds);
  if (estimated) {
    report.summarise("estimate", "about " + volume_of(total, 1));
  } else {
    const double mpps = ratio(total.frames, total.seconds) / 1e6;
    report.set("mpps", mpps);
    report.summarise("sent", fmt::format("{} in {}, {:.1f} Mpps, {} resends", volume_of(total, 1),
                                         format_seconds(total.seconds), mpps, total.resends));
  }
  if (work) report_tokens(report, *work, estimated);

  report.set("projected_nic_seconds", seconds_on_nic(total));
  report.set("projected_line_rate_seconds", seconds_at_line_rate(total));
  report.summarise("projected", fmt::format("{} on a 14.2 Mpps NIC, {} at 40GbE line rate",
                                            format_seconds(seconds_on_nic(total)),
                                            format_seconds(seconds_at_line_rate(total))));
  if (total.read_rounds > 0) {
    report.set("counter_reads", total.read_rounds);
    report.set("projected_read_seconds", seconds_reading_counters(total));
    report.summarise("", fmt::format("plus {} for {} reads of a QFX5100's counters",
                                     format_seconds(seconds_reading_counters(total)), total.read_rounds));
  }
}

}  // namespace wiremul
