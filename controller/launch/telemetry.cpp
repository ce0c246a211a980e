#include "controller/launch/telemetry.h"

#include <fmt/format.h>
#include <rte_ethdev.h>
#include <rte_ring.h>
#include <rte_telemetry.h>
#include <rte_version.h>
#include <spdlog/spdlog.h>
#include <sys/un.h>

#include <mutex>
#include <optional>

#include "shared/base/clock.h"
#include "shared/contract/stage.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/run_folder.h"
#include "shared/wire/frame.h"

namespace wiremul {
namespace {

struct Published {
  Contract* contract;
  Mode mode;
  double max_mpps;
  double max_gbps;
  FixedText<RTE_TEL_MAX_STRING_LEN - 1> controller_cpus;
  Clock::time_point start = Clock::now();
};

// A command takes no context and cannot be withdrawn, and its thread may outlive the pipeline.
std::mutex published_mutex;
std::optional<Published> published;

void add_number(rte_tel_data* dictionary, const char* key, uint64_t value) {
#if RTE_VERSION >= RTE_VERSION_NUM(23, 3, 0, 0)
  rte_tel_data_add_dict_uint(dictionary, key, value);
#else
  rte_tel_data_add_dict_u64(dictionary, key, value);
#endif
}

uint64_t frames_in_flight(const Contract& contract, uint32_t index) {
  const Lane& lane = contract.lanes[index];
  const uint64_t sent = lane.sent;
  return contract.settings.frames_return ? sent - std::min<uint64_t>(sent, lane.acknowledged) : 0;
}

struct InputQueue {
  uint64_t queued = 0;
  uint64_t capacity = 0;
};

// A port's queues cannot all be asked for their fill, so the window stands for all that follows TX.
InputQueue input_of(const Contract& contract, StageKind kind, uint32_t index) {
  const Settings& settings = contract.settings;
  if (kind == StageKind::planner) return {rte_ring_count(find_part_ring(index)), kSlots};
  if (kind == StageKind::tx) {
    const rte_ring* ring = settings.payloads ? find_payload_ring(index) : find_descriptor_ring(index);
    return {rte_ring_count(ring), rte_ring_get_capacity(ring)};
  }
  if (kind == StageKind::soft_switch) return {frames_in_flight(contract, index), settings.window};
  InputQueue queue;
  for (uint32_t lane = 0; lane < settings.lanes; ++lane) {
    if (contract.embedded.count != 0 && lane % settings.rx_counters != index) continue;
    queue = {queue.queued + frames_in_flight(contract, lane), queue.capacity + settings.window};
  }
  return queue;
}

void add_stage(rte_tel_data* answer, Contract& contract, StageKind kind, uint32_t index) {
  constexpr std::array kKeys{"planner", "tx", "rx", "soft_switch"};
  rte_tel_data* stage = rte_tel_data_alloc();
  if (stage == nullptr) return;
  const Station& station = contract.station(kind, index);
  const InputQueue input = input_of(contract, kind, index);
  const bool sends = kind == StageKind::tx;
  rte_tel_data_start_dict(stage);
  rte_tel_data_add_dict_string(stage, "name", stage_name(kind, index).c_str());
  add_number(stage, "cpu", station.cpu);
  add_number(stage, "frames", sends ? contract.lanes[index].sent : station.frames);
  add_number(stage, "busy_ns", station.busy_ns);
  add_number(stage, "queued", std::min(input.queued, input.capacity));
  add_number(stage, "capacity", input.capacity);
  add_number(stage, "drops", sends ? contract.lanes[index].lost : station.ignored);
  const std::string key = fmt::format("{}_{}", kKeys[static_cast<size_t>(kind)], index);
  if (rte_tel_data_add_dict_container(answer, key.c_str(), stage, 0) != 0) rte_tel_data_free(stage);
}

uint64_t frames_dropped_by_ports(const Settings& settings) {
  uint64_t dropped = 0;
  for (const HostPort& port : std::span(settings.nics).first(settings.nic_count)) {
    rte_eth_stats stats{};
    if (rte_eth_stats_get(port.id, &stats) == 0) dropped += stats.imissed + stats.ierrors + stats.rx_nombuf;
  }
  return dropped;
}

int answer_stats(const char*, const char*, rte_tel_data* answer) {
  const std::scoped_lock lock(published_mutex);
  if (!published) return -1;
  Contract& contract = *published->contract;
  const Settings& settings = contract.settings;
  uint64_t wire_bytes = 0;
  for (const Lane& lane : contract.lanes) wire_bytes += lane.written_bytes + lane.written * kWireOverhead;
  rte_tel_data_start_dict(answer);
  add_number(answer, "pid", settings.controller_pid);
  rte_tel_data_add_dict_string(answer, "mode", std::string(name_of(published->mode)).c_str());
  rte_tel_data_add_dict_string(answer, "controller_cpus", published->controller_cpus.text().c_str());
  add_number(answer, "uptime_ns", std::chrono::nanoseconds(Clock::now() - published->start).count());
  add_number(answer, "wire_bytes", wire_bytes);
  add_number(answer, "max_frames_per_second", static_cast<uint64_t>(published->max_mpps * 1e6));
  add_number(answer, "max_bits_per_second", static_cast<uint64_t>(published->max_gbps * 1e9));
  add_number(answer, "resends", contract.resends);
  add_number(answer, "port_drops", frames_dropped_by_ports(settings));
  for (const StageKind kind : {StageKind::planner, StageKind::tx, StageKind::soft_switch, StageKind::rx}) {
    for (uint32_t index = 0; index < contract.count_of(kind); ++index)
      add_stage(answer, contract, kind, index);
  }
  return 0;
}

}  // namespace

bool telemetry_fits(const std::string& run) {
  if ((runs_folder() / run / kTelemetrySocket).string().size() < sizeof sockaddr_un::sun_path) return true;
  spdlog::warn("wiremul top cannot watch this run, because RUNTIME_DIRECTORY is too long for a socket");
  return false;
}

Telemetry::Telemetry(Contract& contract, Mode mode, const PipelineConfig& config,
                     const std::vector<int>& controller_cpus) {
  check_dpdk(rte_telemetry_register_cmd(kStatsCommand, answer_stats,
                                        "Returns each stage's counters. Takes no parameters"),
             "register a telemetry command");
  const std::scoped_lock lock(published_mutex);
  published = Published{&contract, mode, config.max_mpps, config.max_gbps};
  published->controller_cpus.assign(fmt::format("{}", fmt::join(controller_cpus, ",")));
}

Telemetry::~Telemetry() {
  const std::scoped_lock lock(published_mutex);
  published.reset();
}

}  // namespace wiremul
