#include "controller/launch/lab.h"

#include <spdlog/spdlog.h>

#include "controller/machine/machine.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

using namespace std::chrono_literals;

// Recordings bound a QFX5100's lag at about a second. A soft switch lags only while it waits for a CPU.
constexpr Clock::duration kHardwareCounterLag = 2s;
constexpr Clock::duration kSoftCounterLag = 250ms;
// A ConnectX-3's first frame may take 5 s, and a port forwards some time after its link is up.
constexpr Clock::duration kFirstFramePatience = 10s;
// Without a receiver to give credits, stay below the 80% at which storm control acts by default.
constexpr double kShareOfLinkWithoutCredits = 0.75;

Switches log_in(const Config& config, const Pipeline& pipeline, const NetworkOptions& network_options) {
  std::vector<SwitchEntry> entries = config.switches;
  std::vector<SwitchOptions> options(entries.size(), {.transcript = network_options.transcript});
  for (size_t index = 0; has_soft_switches(config) && index < entries.size(); ++index) {
    pipeline.address_soft_switch(index, entries[index], options[index]);
  }
  return {entries, options};
}

std::vector<Delivery> deliveries_of(const Config& config, const NetworkPlan& plan, Pipeline& pipeline) {
  const double lanes = pipeline.lanes().count();
  std::vector<Delivery> deliveries;
  for (const Route& route : plan.routes) {
    const HostPortInfo& nic = pipeline.nics()[route.tx_nic];
    double gbps = config.pipeline.max_gbps;
    if (gbps == 0 && !route.rx_nic) gbps = kShareOfLinkWithoutCredits * nic.megabits / 1000;
    const double mpps = config.pipeline.max_mpps;
    deliveries.push_back({.nic = static_cast<uint16_t>(route.tx_nic),
                          .vlan = route.vlan,
                          .source = nic.mac,
                          .ns_per_frame = static_cast<float>(mpps == 0 ? 0 : lanes * 1000 / mpps),
                          .ns_per_byte = static_cast<float>(gbps == 0 ? 0 : lanes * 8 / gbps)});
  }
  return deliveries;
}

}  // namespace

Lab::Lab(const Config& config, NetworkPlan plan, const NetworkOptions& options)
    : config_(config),
      plan_(std::move(plan)),
      pipeline_(config_, plan_, options),
      switches_(log_in(config_, pipeline_, options)),
      wiring_{config_,
              plan_,
              pipeline_.lanes(),
              switches_,
              deliveries_of(config_, plan_, pipeline_),
              has_soft_switches(config) && !config.soft_switch.real_latencies ? kSoftCounterLag
                                                                              : kHardwareCounterLag} {}

std::vector<Difference> Lab::stage(bool take_over, const std::function<void()>& prove) {
  std::vector<Difference> loaded(switches_.size());
  switches_.for_each([&](size_t index, ManagedSwitch& one) {
    loaded[index] = one.stage(plan_.switches[index], take_over);
    const auto level =
        has_soft_switches(config_) || loaded[index].empty() ? spdlog::level::debug : spdlog::level::info;
    spdlog::log(level, "{}: committed {} statements", one.name(), loaded[index].commands.size());
  });
  // A worker process may first have to ask us for a virtual port's memory, which DPDK also gives 5 s.
  const bool workers_ask = !has_soft_switches(config_) && pipeline_.mode() == Mode::processes;
  if (workers_ask || std::ranges::any_of(config_.nics, is_hardware))
    pipeline_.lanes().set_patience(kFirstFramePatience);
  prove();
  pipeline_.lanes().set_patience(Lanes::kUsualPatience);
  return loaded;
}

std::vector<Difference> Lab::apply(bool take_over, const std::function<void()>& prove) {
  std::vector<Difference> loaded = stage(take_over, prove);
  throw_if_interrupted();
  switches_.confirm();
  return loaded;
}

void Lab::try_out(const std::function<void()>& prove) {
  stage(false, prove);
  switches_.for_each([](size_t, ManagedSwitch& one) { one.abandon(); });
}

}  // namespace wiremul
