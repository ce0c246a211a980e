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

namespace wiremul {
namespace {

class Network final : public LabBackend {
 public:
  Network(const Config& config, const NetworkOptions& options)
      : LabBackend(config, plan_network(config), options),
        calibration_(apply_and_probe()),
        readout_(make_readout(config.pipeline.readout)),
        scheduler_(lab_.pipeline().lanes(), *readout_, config.pipeline, lab_.wiring().plan.routes.size()),
        audit_(lab_.wiring(), calibration_.counters),
        probes_(lab_.wiring().lanes.sent()) {
    if (team_readout_) scheduler_.share_work(Team::current()->share(), team_readout_->lanes());
    if (!config.pipeline.integrity)
      spdlog::warn("pipeline.integrity is off, so a lost frame gives a wrong result");
  }

  void share(const std::shared_ptr<const Mapping>& mapping) override {
    lab_.pipeline().lanes().memory().share(mapping);
  }

  void run(const Job& job, std::span<int64_t> results) override {
    if (!first_job_) first_job_ = Clock::now();
    if (team_readout_) team_readout_->begin(job);
    explaining_failure([&] { scheduler_.run(job, results); });
    traffic_.seconds = seconds_since(*first_job_);
  }

  void observe(std::function<void(const AcceptedPart&)> observer) override {
    scheduler_.observe(std::move(observer));
  }

  void finish() override {
    lab_.pipeline().save_capture();
    // With `counters`, the switch has counted every result already, and another read costs seconds.
    if (readout_->counters_are_scarce() && scheduler_.resends() == 0) return;
    explaining_failure([&] {
      const std::vector<RouteTraffic> routes = scheduler_.route_traffic();
      if (const std::string where = audit_.locate_losses(routes); !where.empty()) spdlog::warn("{}", where);
      audit_.require_counted(routes);
    });
  }

  Traffic traffic() const override {
    Traffic traffic = traffic_;
    traffic.resends = scheduler_.resends();
    if (team_readout_) return traffic;
    const Tally sent = lab_.wiring().lanes.sent() - probes_;
    traffic.frames = sent.frames;
    traffic.bytes = sent.bytes;
    return traffic;
  }

 private:
  Calibration apply_and_probe() {
    Calibration found;
    lab_.apply(false, [&] { found = probe_network(lab_.wiring()); });
    return found;
  }

  std::unique_ptr<Readout> make_readout(ReadoutKind kind) {
    if (Team* team = Team::current()) {
      auto made = std::make_unique<TeamReadout>(lab_.wiring(), *team, traffic_);
      team_readout_ = made.get();
      return made;
    }
    return kind == ReadoutKind::counters ? make_counter_readout(lab_.wiring(), calibration_, traffic_)
                                         : make_receiver_readout(lab_.wiring(), calibration_);
  }

  // A lost frame or connection may be only the first sign of a dead stage, which is the better thing to name.
  template <class Work>
  void explaining_failure(Work work) {
    try {
      work();
    } catch (const FramesLost& loss) {
      watch();
      const std::string where = audit_.locate_losses(scheduler_.route_traffic());
      throw RunError("{}{}{}", loss.what(), where.empty() ? "" : "; ", where);
    } catch (const RunError&) {
      throw_if_interrupted();
      // A stage's sockets close before it can be reaped.
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      watch();
      throw;
    }
  }

  Calibration calibration_;
  Traffic traffic_;
  TeamReadout* team_readout_ = nullptr;  // The readout, with several ranks.
  std::unique_ptr<Readout> readout_;
  Scheduler scheduler_;
  Audit audit_;
  Tally probes_;
  std::optional<Clock::time_point> first_job_;
};

}  // namespace

std::unique_ptr<Backend> start_network(const Config& config, const NetworkOptions& options) {
  return std::make_unique<Network>(config, options);
}

}  // namespace wiremul
