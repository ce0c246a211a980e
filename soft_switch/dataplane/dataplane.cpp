#include "soft_switch/dataplane/dataplane.h"

#include <rte_ethdev.h>

#include <mutex>

#include "shared/dpdk/port.h"
#include "shared/dpdk/recorder.h"
#include "soft_switch/dataplane/fault_injector.h"
#include "soft_switch/dataplane/forwarder.h"
#include "soft_switch/dataplane/program_ports.h"
#include "soft_switch/p4/register_adder.h"

namespace wiremul {

struct Dataplane::LaneState {
  // Held for a burst by the lane, and briefly by the NETCONF server. It guards `tables` and `forwarder`.
  std::mutex mutex;
  std::shared_ptr<const Tables> tables;
  Forwarder forwarder;
  std::vector<std::unique_ptr<FaultInjector>> cables;  // By port; null for a sound one.
  std::optional<ProgramPorts> program_ports;           // With the p4 profile.
  std::array<rte_mbuf*, kMaxBurst> burst{};
};

Dataplane::Dataplane(const std::string& name, std::vector<CabledPort> ports, uint32_t lanes,
                     const SoftSwitchConfig& config, rte_mempool* copies)
    : ports_(std::move(ports)),
      tcam_terms_taken_(config.tcam_terms_taken),
      tables_(std::make_shared<Tables>()) {
  std::vector<uint16_t> ethdevs;
  ethdevs.reserve(ports_.size());
  for (const CabledPort& port : ports_) ethdevs.push_back(port.ethdev);
  if (config.profile == Profile::p4) {
    registers_ = std::make_unique<RegisterFile>();
    load(make_register_adder(*registers_));
  }
  const std::string faulty_port = config.faults.port.text();
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    lanes_.emplace_back(new LaneState{.forwarder = Forwarder(ethdevs, lane, lanes, copies, shut_ports_)});
    LaneState& state = *lanes_.back();
    if (registers_) state.program_ports.emplace(lane, copies, state.forwarder.port_counters);
    for (const CabledPort& port : ports_) {
      const bool chosen = faulty_port.empty() ? port.faces_host : faulty_port == name + ":" + port.name;
      if (registers_) state.program_ports->add_port(port.ethdev, chosen ? &config.faults : nullptr);
      state.cables.push_back(
          chosen && FaultInjector::wanted(config.faults)
              ? std::make_unique<FaultInjector>(config.faults, port.ethdev * kMaxLanes + lane, copies)
              : nullptr);
    }
  }
  install({});
}

Dataplane::~Dataplane() = default;

void Dataplane::load(std::unique_ptr<P4Program> program) { programs_.push_back(std::move(program)); }

size_t Dataplane::poll(uint32_t lane, uint32_t burst, Recorder* recorder) {
  LaneState& state = *lanes_[lane];
  size_t received = 0;
  for (size_t port = 0; port < ports_.size(); ++port) {
    Frames frames(state.burst.data(), rte_eth_rx_burst(ports_[port].ethdev, lane, state.burst.data(), burst));
    const size_t arrived = frames.size();
    if (recorder && ports_[port].faces_host) recorder->record(frames);
    if (state.cables[port]) frames = state.cables[port]->pass(frames);
    received += std::max(arrived, frames.size());
    if (frames.empty()) continue;
    const std::scoped_lock lock(state.mutex);
    if (state.program_ports) frames = state.program_ports->run(programs_, port, frames);
    state.forwarder.forward(*state.tables, port, frames);
  }
  if (state.program_ports && state.program_ports->holds_frames()) {
    const std::scoped_lock lock(state.mutex);
    received += state.program_ports->release_held_frames();
  }
  return received;
}

bool Dataplane::holds_frames(uint32_t lane) const {
  const LaneState& state = *lanes_[lane];
  return (state.program_ports && state.program_ports->holds_frames()) ||
         std::ranges::any_of(state.cables, [](const auto& cable) { return cable && cable->holds_frames(); });
}

void Dataplane::install(const SwitchConfig& config) {
  std::vector<std::string> names;
  names.reserve(ports_.size());
  for (const CabledPort& port : ports_) names.push_back(port.name);
  const auto next = std::make_shared<const Tables>(compile_tables(config, names, tcam_terms_taken_));
  for (const auto& lane : lanes_) {
    std::vector<Tally> counters(next->counters);
    const std::scoped_lock lock(lane->mutex);
    for (const ProgrammedFilter& filter : next->filters) {
      const auto kept = std::ranges::find(tables_->filters, filter.source, &ProgrammedFilter::source);
      if (kept == tables_->filters.end()) continue;
      std::copy_n(lane->forwarder.filter_counters.begin() + kept->first_counter,
                  filter.table.counter_names().size(), counters.begin() + filter.first_counter);
    }
    lane->forwarder.filter_counters = std::move(counters);
    lane->tables = next;
  }
  tables_ = next;
  shut_ports_ = 0;
}

SwitchCounters Dataplane::counters() const {
  std::vector<Tally> totals(tables_->counters);
  for (const auto& lane : lanes_) {
    const std::scoped_lock lock(lane->mutex);
    for (size_t index = 0; index < totals.size(); ++index)
      totals[index] += lane->forwarder.filter_counters[index];
  }
  SwitchCounters named;
  for (const ProgrammedFilter& filter : tables_->filters) {
    FilterCounters& counters = named[filter.source.name];
    size_t index = filter.first_counter;
    for (const std::string& name : filter.table.counter_names())
      counters.emplace_hint(counters.end(), name, totals[index++]);
  }
  return named;
}

void Dataplane::clear_counters(std::string_view name) {
  for (const ProgrammedFilter& filter : tables_->filters) {
    if (filter.source.name != name) continue;
    for (const auto& lane : lanes_) {
      const std::scoped_lock lock(lane->mutex);
      std::fill_n(lane->forwarder.filter_counters.begin() + filter.first_counter,
                  filter.table.counter_names().size(), Tally{});
    }
  }
}

std::vector<PortStatus> Dataplane::ports() const {
  std::vector<PortStatus> statuses;
  for (size_t port = 0; port < ports_.size(); ++port) {
    const PortTable& table = tables_->ports[port];
    PortStatus& status = statuses.emplace_back(PortStatus{
        .name = ports_[port].name,
        .up = table.enabled && !(shut_ports_ >> port & 1) && link_speed(ports_[port].ethdev).has_value(),
        .mtu = static_cast<int>(table.mtu)});
    for (const auto& lane : lanes_) {
      const std::scoped_lock lock(lane->mutex);
      const PortCounters& counters = lane->forwarder.port_counters[port];
      status.input += counters.input;
      status.output += counters.output;
      status.input_drops += counters.input_drops;
      status.output_drops += counters.output_drops;
      status.oversized += counters.oversized;
    }
  }
  return statuses;
}

}  // namespace wiremul
