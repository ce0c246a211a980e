#include "soft_switch/embedded.h"

#include <thread>

#include "shared/contract/stage.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/recorder.h"
#include "soft_switch/dataplane/dataplane.h"
#include "soft_switch/netconf/server.h"

namespace wiremul {
namespace {

using Dataplanes = std::vector<std::unique_ptr<Dataplane>>;

class SwitchLane final : public Stage {
 public:
  SwitchLane(Contract& contract, const Dataplanes& switches, uint32_t lane)
      : contract_(contract),
        settings_(contract.settings),
        switches_(switches),
        lane_(lane),
        recorder_(contract),
        // Frames that end in the switch make room for the TX worker, and no RX counter would tell it.
        next_bell_(settings_.frames_return
                       ? contract.station(StageKind::rx, lane % settings_.rx_counters).bell
                       : contract.station(StageKind::tx, lane).bell) {}

  bool poll() override {
    size_t total = 0;
    size_t received = 0;
    do {
      received = 0;
      for (const auto& one : switches_) received += one->poll(lane_, settings_.burst, &recorder_);
      total += received;
    } while (received != 0 && total < settings_.window * switches_.size());
    if (total == 0) return false;
    count_up(contract_.station(StageKind::soft_switch, lane_).frames, total);
    next_bell_.ring();
    // The planner's buffers are free again.
    if (settings_.payloads) contract_.station(StageKind::planner, lane_).bell.ring();
    return true;
  }

  bool waits_unrung() const override {
    return std::ranges::any_of(switches_, [this](const auto& one) { return one->holds_frames(lane_); });
  }

 private:
  Contract& contract_;
  const Settings settings_;
  const Dataplanes& switches_;
  uint32_t lane_;
  Recorder recorder_;
  Doorbell& next_bell_;
};

std::vector<CabledPort> ports_of(const EmbeddedSwitches& embedded, size_t index) {
  std::vector<CabledPort> ports;
  for (const auto& port : std::span(embedded.ports).first(embedded.port_count)) {
    if (port.switch_index == index) ports.push_back({port.name.text(), port.id, port.faces_host});
  }
  return ports;
}

}  // namespace

void run_embedded_switches(Contract& contract, uint32_t) {
  EmbeddedSwitches& embedded = contract.embedded;
  Dataplanes switches;
  std::vector<std::unique_ptr<NetconfServer>> servers;
  for (size_t index = 0; index < embedded.count; ++index) {
    EmbeddedSwitches::Login& login = embedded.logins[index];
    switches.push_back(std::make_unique<Dataplane>(login.name.text(), ports_of(embedded, index),
                                                   contract.settings.lanes, embedded.config,
                                                   find_copy_pool()));
    servers.push_back(std::make_unique<NetconfServer>(
        *switches.back(), NetconfServerOptions{.authorized_keys = {embedded.authorized_key.text()},
                                               .host_name = login.name.text(),
                                               .real_latencies = embedded.config.real_latencies}));
    login.port = servers.back()->port();
    login.host_key.assign(servers.back()->public_host_key());
  }
  std::vector<std::jthread> lanes;
  for (uint32_t lane = 0; lane < contract.settings.lanes; ++lane) {
    lanes.emplace_back([&, lane] {
      Station& station = contract.station(StageKind::soft_switch, lane);
      report_failure_of(station, [&] {
        SwitchLane stage(contract, switches, lane);
        run_stage(stage, contract, station);
      });
    });
  }
}

}  // namespace wiremul
