#include "shared/config/config.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "shared/base/error.h"
#include "shared/base/text.h"
#include "shared/config/sections.h"
#include "shared/wire/switch_config.h"

namespace wiremul {
namespace {

constexpr std::array<std::string_view, 3> kEncodingWords{"count", "length", "register"};
constexpr std::array<std::string_view, 2> kProfileWords{"qfx5100", "p4"};
constexpr std::array<std::string_view, 3> kReadoutWords{"forward", "mirror", "counters"};
constexpr std::array<std::string_view, 3> kModeWords{"auto", "processes", "threads"};
constexpr std::array<std::string_view, 4> kLayoutWords{"auto", "together", "planner_apart", "apart"};
constexpr std::array<std::string_view, 2> kArrangementWords{"snake", "parallel"};
constexpr std::array<std::string_view, 4> kPresetWords{"fine", "standard", "fast", "paper"};

ModelConfig read_model(TableReader table) {
  ModelConfig model;
  table.read("name", model.name);
  if (model.name.starts_with('.') || model.name.starts_with('~')) {
    std::filesystem::path path;
    table.read("name", path);
    model.name = path;
  }
  table.read("precision", model.precision, kPresetWords);
  table.read("context", model.context, 0, 1'000'000'000);
  table.finish();
  return model;
}

bool parse_listen(std::string_view text, ServeConfig& serve) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return false;
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto port = parse_integer<uint16_t>(text.substr(colon + 1));
  serve.host = host;
  serve.port = port.value_or(0);
  return port && !host.empty() && host.find_first_of(bracketed ? "[]/ " : "[]/ :") == std::string_view::npos;
}

ServeConfig read_serve(TableReader table) {
  ServeConfig serve;
  std::string listen;
  table.read("listen", listen);
  table.read("api_key_file", serve.api_key_file);
  table.read("max_queue", serve.max_queue, 1, 512);
  table.read("max_body_mb", serve.max_body_mb, 1, 1024);
  table.finish();
  if (!listen.empty() && !parse_listen(listen, serve)) {
    table.refuse("listen", R"(is not HOST:PORT; write it like "127.0.0.1:8000" or "[::1]:8000")");
  }
  return serve;
}

PipelineConfig read_pipeline(TableReader table) {
  PipelineConfig pipeline;
  table.read("encoding", pipeline.encoding, kEncodingWords);
  table.read("readout", pipeline.readout, kReadoutWords);
  table.read("mode", pipeline.mode, kModeWords);
  table.read("lanes", pipeline.lanes, 0, kMaxLanes);
  table.read("rx_counters", pipeline.rx_counters, 0, kMaxLanes);
  table.read("cpus", pipeline.cpus, 0, CPU_SETSIZE - 1);
  table.read("burst", pipeline.burst, 0, 512);
  table.read("window", pipeline.window, 0, 1 << 16);
  table.read("part_frames", pipeline.part_frames, 1, 1 << 24);
  table.read("max_mpps", pipeline.max_mpps, 0, 10'000);
  table.read("max_gbps", pipeline.max_gbps, 0, 10'000);
  table.read("integrity", pipeline.integrity);
  table.finish();
  if (std::set(pipeline.cpus.begin(), pipeline.cpus.end()).size() != pipeline.cpus.size()) {
    table.refuse("cpus", "names a CPU twice; list each one once");
  }
  return pipeline;
}

// The length of a role's list is the number of its stages, so it goes into `pipeline`.
PlacementConfig read_placement(TableReader table, PipelineConfig& pipeline) {
  PlacementConfig placement;
  table.read("layout", placement.layout, kLayoutWords);
  const auto read_cpus = [&](std::string_view key, std::vector<int>& cpus) {
    table.read(key, cpus, 0, CPU_SETSIZE - 1);
    for (const int cpu : cpus) {
      if (pipeline.cpus.empty() || std::ranges::count(pipeline.cpus, cpu) != 0) continue;
      table.refuse(key, fmt::format("names CPU {}, which is not in pipeline.cpus; add it there", cpu));
    }
  };
  const auto read_role = [&](std::string_view key, std::vector<int>& cpus, int& count,
                             std::string_view noun) {
    read_cpus(key, cpus);
    if (cpus.empty()) return;
    if (cpus.size() > kMaxLanes) {
      table.refuse(key, fmt::format("lists {} CPUs; list at most {}", cpus.size(), kMaxLanes));
    }
    if (count != 0 && count != std::ssize(cpus)) {
      table.refuse(key,
                   fmt::format("lists {} CPU(s) for {} {}(s); list one for each", cpus.size(), count, noun));
    }
    count = static_cast<int>(cpus.size());
  };
  read_cpus("controller", placement.controller);
  read_role("planners", placement.planners, pipeline.lanes, "lane");
  read_role("tx_workers", placement.tx_workers, pipeline.lanes, "lane");
  read_role("soft_switch", placement.soft_switch, pipeline.lanes, "lane");
  read_role("rx_counters", placement.rx_counters, pipeline.rx_counters, "RX counter");
  table.finish();
  return placement;
}

NetworkConfig read_network(TableReader table) {
  NetworkConfig network;
  table.read("arrangement", network.arrangement, kArrangementWords);
  table.read("first_vlan", network.first_vlan, 2, kLastVlan);  // 1 is every switch's default VLAN.
  table.read("vlans_per_switch", network.vlans_per_switch, 0, 128);
  table.read("tcam_terms", network.tcam_terms, 1, kTcamTerms);
  table.finish();
  return network;
}

std::string read_faulty_port(TableReader& table, const std::vector<CableEnd>& cabled_ports) {
  std::string wanted;
  table.read("faulty_port", wanted);
  if (wanted.empty()) return "";
  const size_t port_start = wanted.find(':') + 1;
  wanted = wanted.substr(0, port_start) + ascii_lower_case(wanted.substr(port_start));
  std::vector<std::string> names;
  for (const CableEnd& end : cabled_ports) {
    if (!end.port.empty()) names.push_back(end.device + ":" + end.port);
  }
  if (std::ranges::count(names, wanted) == 0) {
    table.refuse("faulty_port", fmt::format("names {}, which is no cabled switch port; choose from {}",
                                            wanted, fmt::join(names, ", ")));
  }
  return wanted;
}

}  // namespace

SoftSwitchConfig read_soft_switch(TableReader table, const std::vector<CableEnd>& cabled_ports) {
  constexpr int64_t kAny = std::numeric_limits<int64_t>::max();
  SoftSwitchConfig soft;
  Profile profile{};
  table.read("profile", profile, kProfileWords);
  if (table.has("profile")) soft.profile = profile;
  table.read("real_latencies", soft.real_latencies);
  table.read("tcam_terms_taken", soft.tcam_terms_taken, 0, kTcamTerms);
  Faults& faults = soft.faults;
  table.read("drop", faults.drop, 0, 1);
  table.read("duplicate", faults.duplicate, 0, 1);
  table.read("reorder", faults.reorder, 0, 1);
  table.read("delay", faults.delay, 0, 1);
  table.read("foreign", faults.foreign, 0, 1);
  table.read("delay_ms", faults.delay_ms, 0, 60'000);
  table.read("seed", faults.seed, 0, kAny);
  faults.port.assign(read_faulty_port(table, cabled_ports));
  table.read("drop_frame", faults.drop_frame, 0, kAny);
  table.read("link_down_after", faults.link_down_after, 0, kAny);
  table.finish();
  return soft;
}

Config load_config(const std::optional<std::filesystem::path>& file,
                   const std::vector<std::string>& overrides) {
  TableReader root(file, overrides);
  Config config;
  config.model = read_model(root.table("model"));
  config.serve = read_serve(root.table("serve"));
  config.pipeline = read_pipeline(root.table("pipeline"));
  config.placement = read_placement(root.table("placement"), config.pipeline);
  config.network = read_network(root.table("network"));
  TableReader soft_switch = root.table("soft_switch");
  CablingReader cabling(root);
  root.finish();
  cabling.read_into(config);
  std::vector<CableEnd> ends;
  for (const Cable& cable : config.cables) ends.insert(ends.end(), {cable.from, cable.to});
  config.soft_switch = read_soft_switch(std::move(soft_switch), ends);
  return config;
}

Config with_soft_switches(Config config) {
  for (NicConfig& nic : config.nics) nic = {.name = nic.name};
  for (SwitchEntry& entry : config.switches) entry = {.name = entry.name, .kind = SwitchKind::soft};
  return config;
}

void require_registers(const SoftSwitchConfig& soft_switch) {
  if (soft_switch.profile == Profile::qfx5100)
    throw InputError("soft_switch.profile is qfx5100, which has no registers to add in; make it p4");
}

std::string_view name_of(EncodingKind kind) { return kEncodingWords.at(static_cast<size_t>(kind)); }
std::string_view name_of(ReadoutKind kind) { return kReadoutWords.at(static_cast<size_t>(kind)); }
std::string_view name_of(Preset preset) { return kPresetWords.at(static_cast<size_t>(preset)); }
std::string_view name_of(Mode mode) { return kModeWords.at(static_cast<size_t>(mode)); }
std::string_view name_of(CoreLayout layout) { return kLayoutWords.at(static_cast<size_t>(layout)); }
std::string_view name_of(Arrangement arrangement) {
  return kArrangementWords.at(static_cast<size_t>(arrangement));
}

}  // namespace wiremul
