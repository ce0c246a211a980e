// Everything that a TOML file can say. docs/configuration.md describes each key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "shared/base/fixed_text.h"
#include "shared/wire/mac.h"

namespace wiremul {

inline constexpr int kMaxLanes = 16;
inline constexpr int kMaxNics = 4;
inline constexpr int kMaxSwitches = 4;

enum class EncodingKind : uint8_t { count, length, registers };
enum class ReadoutKind : uint8_t { forward, mirror, counters };
enum class Mode : uint8_t { automatic, processes, threads };
enum class CoreLayout : uint8_t {
  automatic,
  together,       // A lane's stages share a core.
  planner_apart,  // The planner has one core, and the stages that touch frames share another.
  apart,
};
enum class Preset : uint8_t { fine, standard, fast, paper };
enum class Arrangement : uint8_t { snake, parallel };
enum class Profile : uint8_t { qfx5100, p4 };
enum class SwitchKind : uint8_t {
  junos,
  soft,       // Embedded: the controller starts it.
  unmanaged,  // Set up by its owner. It can only forward.
};

// [pipeline]. Zero leaves a choice to wiremul.
struct PipelineConfig {
  EncodingKind encoding = EncodingKind::length;
  ReadoutKind readout = ReadoutKind::forward;
  Mode mode = Mode::automatic;
  int lanes = 0;
  int rx_counters = 0;
  std::vector<int> cpus;  // The CPUs to use; empty for all that are allowed.
  int burst = 0;
  int window = 0;  // Frames that a lane may have in flight.
  int part_frames = 65536;
  double max_mpps = 0;  // For all lanes together.
  double max_gbps = 0;
  bool integrity = true;
};

// [placement]: a CPU for each stage of a role. An empty list leaves the role to wiremul.
struct PlacementConfig {
  CoreLayout layout = CoreLayout::automatic;
  std::vector<int> controller;  // It moves among these.
  std::vector<int> planners;
  std::vector<int> tx_workers;
  std::vector<int> rx_counters;
  std::vector<int> soft_switch;
};

// [[nic]]: one host port, chosen by exactly one of pci, mac and vdev, or by none if its switch is soft.
struct NicConfig {
  std::string name;
  std::string pci;          // In full, in lower case: 0000:01:00.0.
  std::optional<int> port;  // Which port at that address, from 0: a ConnectX-3 has two.
  std::optional<Mac> mac;
  std::string vdev;
};

// [[switch]]. Empty values come from ~/.ssh/config.
struct SwitchEntry {
  std::string name;
  SwitchKind kind = SwitchKind::junos;
  std::string host;
  std::optional<int> port;
  std::string user;
  std::filesystem::path identity_file;
  std::filesystem::path password_file;
  std::filesystem::path known_hosts;
};

// "nic0", or "sw1:et-0/0/96".
struct CableEnd {
  std::string device;
  std::string port;

  bool operator==(const CableEnd&) const = default;
};

struct Cable {
  CableEnd from;
  CableEnd to;
};

// [network]
struct NetworkConfig {
  Arrangement arrangement = Arrangement::snake;
  int first_vlan = 3900;
  int vlans_per_switch = 0;
  int tcam_terms = 1280;  // Of each switch's 1,536, so that one slice stays free.
};

// Chances are for each frame that a host port sends into a switch, and that a P4 program sends back.
struct Faults {
  double drop = 0;
  double duplicate = 0;
  double reorder = 0;
  double delay = 0;
  double foreign = 0;
  int delay_ms = 5;
  uint64_t seed = 1;
  FixedText<100> port;                      // "sw2:et-0/0/97" moves the faults to that port's input.
  std::optional<uint64_t> drop_frame;       // Drops this one frame, counted from 0 on each lane.
  std::optional<uint64_t> link_down_after;  // Frames on a lane after which nothing passes.
};

// [soft_switch]
struct SoftSwitchConfig {
  std::optional<Profile> profile;  // Unset means qfx5100.
  bool real_latencies = false;
  int tcam_terms_taken = 0;  // By filters that the configuration does not show.
  Faults faults;             // Its keys are in [soft_switch] too.
};

// [model]
struct ModelConfig {
  std::string name;
  Preset precision = Preset::standard;
  uint32_t context = 0;
};

// [serve]
struct ServeConfig {
  std::string host = "127.0.0.1";  // With the port, from `listen`. An IPv6 address has no brackets here.
  int port = 8000;                 // Zero takes any that is free.
  std::filesystem::path api_key_file;
  int max_queue = 32;  // Requests that may wait behind the one that runs.
  int max_body_mb = 16;
};

struct Config {
  ModelConfig model;
  ServeConfig serve;
  PipelineConfig pipeline;
  PlacementConfig placement;
  NetworkConfig network;
  SoftSwitchConfig soft_switch;
  // Without any of these in the file: one soft switch, cabled to two host ports.
  std::vector<NicConfig> nics;
  std::vector<SwitchEntry> switches;
  std::vector<Cable> cables;
};

// Reads `file`, if there is one, and then `overrides` such as "pipeline.lanes=2" or
// "pipeline.encoding=count". An unknown key or a bad value is an InputError that names its line.
Config load_config(const std::optional<std::filesystem::path>& file,
                   const std::vector<std::string>& overrides);

// Either all switches are soft or none is.
inline bool has_soft_switches(const Config& config) {
  return config.switches.front().kind == SwitchKind::soft;
}

// The same cabling, with every switch soft and every NIC port virtual.
Config with_soft_switches(Config config);

// An InputError if the profile was set to one that cannot add.
void require_registers(const SoftSwitchConfig& soft_switch);

std::string_view name_of(EncodingKind kind);
std::string_view name_of(ReadoutKind kind);
std::string_view name_of(Mode mode);
std::string_view name_of(Preset preset);
std::string_view name_of(CoreLayout layout);
std::string_view name_of(Arrangement arrangement);
std::string_view name_of(SwitchKind kind);

}  // namespace wiremul
