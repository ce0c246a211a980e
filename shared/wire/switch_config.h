// What a switch is configured to do. Junos code renders it, and the soft switch compiles it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "shared/wire/mac.h"

namespace wiremul {

// A QFX5100's ingress TCAM. Each filter also takes one implicit final term.
inline constexpr int kTcamTerms = 1536;
inline constexpr int kTcamSliceTerms = 256;
inline constexpr int kTcamSlices = kTcamTerms / kTcamSliceTerms;
constexpr int64_t tcam_slices_for(int64_t terms) { return (terms + kTcamSliceTerms - 1) / kTcamSliceTerms; }

inline constexpr size_t kIngressMirrors = 2;  // A QFX5100's limit.
inline constexpr int kLastVlan = 4094;
// Junos counts the Ethernet header in an MTU, but not the FCS.
inline constexpr int kDefaultMtu = 1514;

// A fit to reads that were recorded on a QFX5100.
constexpr double read_seconds(double reads, double counters) { return 0.75 * reads + 0.0031 * counters; }

struct FilterTerm {
  std::string name;
  std::optional<MacPrefix> destination;
  std::optional<MacPrefix> source;
  std::string counter;  // Empty for none. Terms of one filter may share a counter.
  std::string mirror;   // The name of a Mirror, or empty.
  bool discard = false;

  bool operator==(const FilterTerm&) const = default;
};

// The first matching term decides, and a frame that matches none is discarded.
struct Filter {
  std::string name;
  std::vector<FilterTerm> terms;

  bool operator==(const Filter&) const = default;
};

struct Vlan {
  std::string name;
  uint16_t id = 0;
  std::string input_filter;  // Empty for none.

  bool operator==(const Vlan&) const = default;
};

struct StormControl {
  int percent = 80;  // Of the link's bandwidth, for flooded frames.
  bool shuts_port_down = false;

  bool operator==(const StormControl&) const = default;
};

struct SwitchPort {
  std::string name;  // Such as et-0/0/96.
  std::vector<std::string> vlans;
  bool trunk = true;  // An access port has one VLAN, and its frames have no tag.
  bool disabled = false;
  int mtu = kDefaultMtu;
  std::string input_filter;
  std::optional<StormControl> storm_control;

  bool operator==(const SwitchPort&) const = default;
};

struct Mirror {
  std::string name;
  std::string output_port;

  bool operator==(const Mirror&) const = default;
};

struct SwitchConfig {
  std::vector<Filter> filters;
  std::vector<Vlan> vlans;
  std::vector<SwitchPort> ports;
  std::vector<Mirror> mirrors;

  bool operator==(const SwitchConfig&) const = default;
};

struct Tally {
  uint64_t frames = 0;
  uint64_t bytes = 0;

  bool operator==(const Tally&) const = default;
  Tally operator-(const Tally& other) const { return {frames - other.frames, bytes - other.bytes}; }
  void operator+=(const Tally& other) {
    frames += other.frames;
    bytes += other.bytes;
  }
};

// One filter's counters by name, and several filters' by filter name.
using FilterCounters = std::map<std::string, Tally, std::less<>>;
using SwitchCounters = std::map<std::string, FilterCounters, std::less<>>;

struct PortStatus {
  std::string name;
  bool up = false;
  int mtu = kDefaultMtu;
  Tally input;
  Tally output;
  uint64_t input_drops = 0;
  uint64_t output_drops = 0;
  uint64_t oversized = 0;
};

}  // namespace wiremul
