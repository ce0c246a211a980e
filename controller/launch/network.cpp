#include "controller/launch/network.h"

#include <spdlog/spdlog.h>

#include <thread>

#include "controller/launch/lab.h"
#include "controller/readout/audit.h"
#include "controller/readout/counter_readout.h"
#include "controller/readout/probe.h"
#include "controller/readout/receiver_readout.h"
#include "controller/readout/team_readout.h"
#include "controller/scheduler/scheduler.h"
#include "shared/base/interrupt.h"
#include "shared/dpdk/objects.h"

namespace wiremul {

struct Network::State {
  State(const Config& config, const NetworkOptions& options)
      : lab(config, plan_network(config), options),
        calibration(apply_and_probe()),
        readout(make_readout(config.pipeline.readout)),
        scheduler(lab.pipeline().lanes(), *readout, config.pipeline, lab.wiring().plan.routes.size()),
        audit(lab.wiring(), calibration.counters),
        probes(lab.pipeline().lanes().sent()) {
    if (team_readout) scheduler.share_work(Team::current()->share(), team_readout->lanes());
  }

  std::unique_ptr<Readout> make_readout(ReadoutKind kind) {
    if (Team* team = Team::current()) {
      auto made = std::make_unique<TeamReadout>(lab.wiring(), *team, traffic);
      team_readout = made.get();
      return made;
    }
    return kind == ReadoutKind::counters ? make_counter_readout(lab.wiring(), calibration, traffic)
                                         : make_receiver_readout(lab.wiring(), calibration);
  }

  Calibration apply_and_probe() {
    Calibration found;
    lab.apply(false, [&] { found = probe_network(lab.wiring()); });
    return found;
  }

  // A lost frame or connection may be only the first sign of a dead stage, which is the better thing to name.
  template <class Work>
  void explaining_failure(Work work) {
    try {
      work();
    } catch (const FramesLost& loss) {
      lab.pipeline().watch();
      const std::string where = audit.locate_losses(scheduler.route_traffic());
      throw RunError("{}{}{}", loss.what(), where.empty() ? "" : "; ", where);
    } catch (const RunError&) {
      throw_if_interrupted();
      std::this_thread::sleep_for(
          std::chrono::milliseconds(50));  // Its sockets close before it can be reaped.
      lab.pipeline().watch();
      throw;
    }
  }

  Lab lab;
  Calibration calibration;
  Traffic traffic;
  TeamReadout* team_readout = nullptr;  // The readout, with several ranks.
  std::unique_ptr<Readout> readout;
  Scheduler scheduler;
  Audit audit;
  Tally probes;
  std::optional<Clock::time_point> first_job;
};

Network::Network(const Config& config, const NetworkOptions& options)
    : state_(std::make_unique<State>(config, options)) {
  if (!config.pipeline.integrity)
    spdlog::warn("pipeline.integrity is off, so a lost frame gives a wrong result");
}

Network::~Network() = default;

void Network::share(const std::shared_ptr<const Mapping>& mapping) {
  state_->lab.pipeline().lanes().memory().share(mapping);
}

void Network::run(const Job& job, std::span<int64_t> results) {
  if (!state_->first_job) state_->first_job = Clock::now();
  if (state_->team_readout) state_->team_readout->begin(job);
  state_->explaining_failure([&] { state_->scheduler.run(job, results); });
  state_->traffic.seconds = seconds_since(*state_->first_job);
}

void Network::observe(std::function<void(const AcceptedPart&)> observer) {
  state_->scheduler.observe(std::move(observer));
}

void Network::finish() {
  state_->lab.pipeline().save_capture();
  // With `counters`, the switch has counted every result already, and another read costs seconds.
  if (state_->readout->counters_are_scarce() && state_->scheduler.resends() == 0) return;
  state_->explaining_failure([&] {
    const std::vector<RouteTraffic> traffic = state_->scheduler.route_traffic();
    if (const std::string where = state_->audit.locate_losses(traffic); !where.empty())
      spdlog::warn("{}", where);
    state_->audit.require_counted(traffic);
  });
}

Traffic Network::traffic() const {
  Traffic traffic = state_->traffic;
  traffic.resends = state_->scheduler.resends();
  if (state_->team_readout) return traffic;
  const Tally sent = state_->lab.pipeline().lanes().sent() - state_->probes;
  traffic.frames = sent.frames;
  traffic.bytes = sent.bytes;
  return traffic;
}

void Network::watch() { state_->lab.pipeline().watch(); }

uint64_t Network::free_mbufs() const { return count_free_mbufs(); }

PipelineShape Network::shape() const { return state_->lab.pipeline().shape(); }

Mode Network::mode() const { return state_->lab.pipeline().mode(); }

int Network::lanes() const { return static_cast<int>(state_->lab.pipeline().lanes().count()); }

}  // namespace wiremul
