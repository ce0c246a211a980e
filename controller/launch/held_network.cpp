#include "controller/launch/held_network.h"

#include "controller/launch/lab.h"
#include "controller/readout/held_runner.h"

namespace wiremul {
namespace {

// Within a held matrix's limits, each sum of an integer matmul is one vector of int32.
std::span<const int32_t> inputs_of(const Sum& sum) {
  const Addend& addend = sum.addends.front();
  return {reinterpret_cast<const int32_t*>(addend.inputs), addend.weights.columns};
}

// Only the switch that holds the weights is touched.
Config without_other_switches(Config config, const HeldWeights& weights) {
  const size_t holder = weights.plan().routes.front().hops.front().switch_index;
  for (size_t index = 0; index < config.switches.size() && !has_soft_switches(config); ++index) {
    if (index != holder) config.switches[index].kind = SwitchKind::unmanaged;
  }
  return config;
}

class HeldNetwork final : public LabBackend {
 public:
  HeldNetwork(const Config& config, const NetworkOptions& options, std::shared_ptr<const HeldWeights> weights)
      : LabBackend(without_other_switches(config, *weights), weights->plan(), options),
        weights_(std::move(weights)) {
    lab_.apply(false, [this] { runner_.emplace(lab_.wiring(), *weights_); });
  }

  void share(const std::shared_ptr<const Mapping>&) override {}
  void run(const Job& job, std::span<int64_t> results) override {
    const auto start = Clock::now();
    for (size_t vector = 0; vector < job.sums.size(); ++vector) {
      runner_->multiply(inputs_of(job.sums[vector]),
                        results.subspan(vector * weights_->rows(), weights_->rows()));
      if (observer_) observer_({.terms = uint64_t{weights_->rows()} * weights_->columns()});
    }
    seconds_ += seconds_since(start);
  }
  void observe(std::function<void(const AcceptedPart&)> observer) override {
    observer_ = std::move(observer);
  }
  void finish() override { lab_.pipeline().save_capture(); }
  Traffic traffic() const override {
    Traffic traffic = runner_->traffic();
    traffic.seconds = seconds_;
    return traffic;
  }

 private:
  std::shared_ptr<const HeldWeights> weights_;
  std::optional<HeldRunner> runner_;
  std::function<void(const AcceptedPart&)> observer_;
  double seconds_ = 0;
};

}  // namespace

std::unique_ptr<Backend> start_held_network(const Config& config, const NetworkOptions& options,
                                            std::shared_ptr<const HeldWeights> weights) {
  return std::make_unique<HeldNetwork>(config, options, std::move(weights));
}

Traffic held_traffic(const HeldWeights& weights, const Job& job) {
  const uint64_t copies = uint64_t{weights.rows()} * kWeightPlanes;
  Traffic traffic;
  for (const Sum& sum : job.sums) {
    for (const HeldWeights::Pass& pass : weights.passes_for(inputs_of(sum))) {
      ++traffic.read_rounds;
      traffic.counters_in_largest_reads += weights.counters().size() + weights.plan().routes.front().counters;
      for (const int32_t value : pass.values) {
        for (const Descriptor frame : weights.frames_of(value)) {
          traffic.frames += copies;
          traffic.bytes += copies * frame.length;
        }
      }
    }
  }
  return traffic;
}

}  // namespace wiremul
