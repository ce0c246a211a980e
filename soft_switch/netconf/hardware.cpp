#include "soft_switch/netconf/hardware.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace wiremul {
namespace {

using namespace std::chrono_literals;

// Fitted to logs of a QFX5100: commits of 50 and of 1,792 terms.
constexpr std::chrono::microseconds kShortestCommit = 5s;
constexpr std::chrono::microseconds kLongestCommit = 36s;
constexpr int64_t kTermsOfLongestCommit = 1792;
// A guess: the logs only show that counters were right about 0.4 s after the last frame.
constexpr std::chrono::microseconds kSamplePeriod = 250ms;

}  // namespace

std::chrono::microseconds hardware_read_time(size_t counters) {
  return std::chrono::round<std::chrono::microseconds>(
      std::chrono::duration<double>(read_seconds(1, counters)));
}

std::chrono::microseconds hardware_commit_time(const SwitchConfig& before, const SwitchConfig& after) {
  using Entries = std::vector<FilterTerm>;
  std::map<std::pair<std::string_view, std::string_view>, std::pair<Entries, Entries>> terms;
  for (const Filter& filter : before.filters) {
    for (const FilterTerm& entry : filter.terms) terms[{filter.name, entry.name}].first.push_back(entry);
  }
  for (const Filter& filter : after.filters) {
    for (const FilterTerm& entry : filter.terms) terms[{filter.name, entry.name}].second.push_back(entry);
  }
  const int64_t changed =
      std::ranges::count_if(terms, [](const auto& term) { return term.second.first != term.second.second; });
  return std::min(kLongestCommit,
                  kShortestCommit + (kLongestCommit - kShortestCommit) * changed / kTermsOfLongestCommit);
}

Hardware::Hardware(ForwardingPlane& plane, bool real_latencies)
    : plane_(plane), real_latencies_(real_latencies) {
  if (!real_latencies_) return;
  sampler_ = std::jthread([this] {
    std::unique_lock lock(mutex_);
    while (delay(lock, kSamplePeriod)) sample();
  });
}

void Hardware::install(SwitchConfig config) {
  std::unique_lock lock(mutex_);
  if (real_latencies_ && installed_) delay(lock, hardware_commit_time(*installed_, config));
  plane_.install(config);
  installed_ = std::move(config);
  sample();
}

SwitchCounters Hardware::read_counters(const std::optional<std::string>& filter,
                                       const std::optional<std::string>& counter) {
  std::unique_lock lock(mutex_);
  SwitchCounters counters = real_latencies_ ? sample_ : plane_.counters();
  if (filter) std::erase_if(counters, [&](const auto& entry) { return entry.first != *filter; });
  size_t count = 0;
  for (auto& [name, tallies] : counters) {
    if (counter) std::erase_if(tallies, [&](const auto& entry) { return entry.first != *counter; });
    count += tallies.size();
  }
  if (real_latencies_) delay(lock, hardware_read_time(count));
  return counters;
}

bool Hardware::clear_counters(const std::string& filter) {
  std::unique_lock lock(mutex_);
  if (real_latencies_) delay(lock, hardware_read_time(0));
  if (!installed_ || std::ranges::count(installed_->filters, filter, &Filter::name) == 0) return false;
  plane_.clear_counters(filter);
  sample();
  return true;
}

std::vector<PortStatus> Hardware::ports() {
  const std::scoped_lock lock(mutex_);
  return plane_.ports();
}

SwitchConfig Hardware::installed() {
  const std::scoped_lock lock(mutex_);
  return installed_.value_or(SwitchConfig{});
}

bool Hardware::is_disabled(const std::string& port) {
  const std::scoped_lock lock(mutex_);
  const auto is_it = [&](const SwitchPort& other) { return other.name == port && other.disabled; };
  return installed_ && std::ranges::any_of(installed_->ports, is_it);
}

void Hardware::stop() { stop_.request_stop(); }

bool Hardware::delay(std::unique_lock<std::mutex>& lock, std::chrono::microseconds time) {
  stopped_.wait_for(lock, stop_.get_token(), time, [] { return false; });
  return !stop_.stop_requested();
}

void Hardware::sample() {
  if (real_latencies_) sample_ = plane_.counters();
}

}  // namespace wiremul
