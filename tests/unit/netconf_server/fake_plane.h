#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "soft_switch/dataplane/forwarding_plane.h"

namespace wiremul {

// A data plane without frames: tests look at what was installed, and move the counters by hand.
class FakePlane : public ForwardingPlane {
 public:
  explicit FakePlane(const std::vector<std::string>& cabled_ports = {"et-0/0/96", "et-0/0/97"}) {
    for (const std::string& name : cabled_ports) ports_.push_back({.name = name, .up = true});
  }

  void install(const SwitchConfig& config) override {
    const std::scoped_lock lock(mutex_);
    SwitchCounters counters;
    for (const Filter& filter : config.filters) {
      FilterCounters& tallies = counters[filter.name];
      if (std::ranges::count(config_.filters, filter) > 0) tallies = counters_[filter.name];
      for (const FilterTerm& term : filter.terms) {
        if (!term.counter.empty()) tallies.try_emplace(term.counter);
      }
    }
    counters_ = std::move(counters);
    config_ = config;
    ++installs_;
  }

  SwitchCounters counters() const override {
    const std::scoped_lock lock(mutex_);
    return counters_;
  }

  void clear_counters(std::string_view filter) override {
    const std::scoped_lock lock(mutex_);
    for (auto& [name, tally] : counters_.at(std::string(filter))) tally = {};
  }

  std::vector<PortStatus> ports() const override {
    const std::scoped_lock lock(mutex_);
    std::vector<PortStatus> ports = ports_;
    for (PortStatus& port : ports) {
      const auto configured = std::ranges::find(config_.ports, port.name, &SwitchPort::name);
      if (configured == config_.ports.end()) continue;
      port.mtu = configured->mtu;
      port.up = port.up && !configured->disabled;
    }
    return ports;
  }

  SwitchConfig installed() const {
    const std::scoped_lock lock(mutex_);
    return config_;
  }

  int installs() const {
    const std::scoped_lock lock(mutex_);
    return installs_;
  }

  void count(const std::string& filter, const std::string& counter, Tally more) {
    const std::scoped_lock lock(mutex_);
    Tally& tally = counters_.at(filter).at(counter);
    tally.frames += more.frames;
    tally.bytes += more.bytes;
  }

  void set_ports(std::vector<PortStatus> ports) {
    const std::scoped_lock lock(mutex_);
    ports_ = std::move(ports);
  }

 private:
  mutable std::mutex mutex_;
  SwitchConfig config_;
  SwitchCounters counters_;
  std::vector<PortStatus> ports_;
  int installs_ = 0;
};

}  // namespace wiremul
