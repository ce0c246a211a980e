#include "controller/cli/held_matmul.h"

#include "controller/launch/lab.h"
#include "controller/readout/held_runner.h"
#include "shared/dpdk/objects.h"

namespace wiremul {
namespace {

// Within the limits below, each sum of an integer matmul is one vector of int32.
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

class HeldBackend final : public Backend {
 public:
  HeldBackend(const Config& config, const NetworkOptions& options, std::shared_ptr<const HeldWeights> weights)
      : weights_(std::move(weights)),
        lab_(without_other_switches(config, *weights_), weights_->plan(), options) {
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
  std::string_view mode() const override { return name_of(mode_); }
  int lanes() const override { return 1; }
  PipelineShape shape() const override { return shape_; }
  void watch() override { lab_.pipeline().watch(); }
  uint64_t free_mbufs() const override { return count_free_mbufs(); }

 private:
  std::shared_ptr<const HeldWeights> weights_;
  Lab lab_;
  Mode mode_ = lab_.pipeline().mode();
  PipelineShape shape_ = lab_.pipeline().shape();
  std::optional<HeldRunner> runner_;
  std::function<void(const AcceptedPart&)> observer_;
  double seconds_ = 0;
};

Traffic traffic_of(const HeldWeights& weights, const Job& job) {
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

std::vector<int64_t> elements_of(const NpyReader& array) {
  std::vector<int64_t> elements(array.size());
  array.read(0, std::span(elements));
  return elements;
}

}  // namespace

RunOptions hold_weights_in_switch(RunOptions options, const NpyReader& w, const NpyReader& x,
                                  Report& report) {
  std::vector<std::string>& overrides = options.config.overrides;
  overrides.insert(overrides.begin(), "pipeline.readout=counters");
  overrides.emplace_back("pipeline.lanes=1");
  const Config config = options.config.load();
  if (config.pipeline.readout != ReadoutKind::counters)
    throw InputError("--weights switch reads the switch's counters; leave out --readout");
  if (config.pipeline.encoding == EncodingKind::registers)
    throw InputError("--weights switch needs filters; use --encoding length or count");
  if (!w.is_integer() || !x.is_integer()) {
    throw InputError(
        "--weights switch takes integers, and {} holds floats; round it and save it as integers, such as "
        "int8",
        w.is_integer() ? "X" : "W");
  }
  const MatmulShape shape = matmul_shape(w.shape(), x.shape());
  if (std::max(shape.rows, shape.columns) > kLongestHeldSide) {
    throw InputError("W is {0} by {1}, and a switch holds at most {2} by {2}; split the product", shape.rows,
                     shape.columns, kLongestHeldSide);
  }
  for (const int64_t input : elements_of(x)) {
    if (input >= -kLargestHeldInput && input <= kLargestHeldInput) continue;
    throw InputError("X holds {0}, and --weights switch takes inputs from -{1} to {1}; scale X down", input,
                     kLargestHeldInput);
  }
  const auto weights = std::make_shared<const HeldWeights>(config, shape.rows, shape.columns, elements_of(w));
  report.set("tcam_terms", static_cast<uint64_t>(weights->tcam_terms()));
  report.set("counters", static_cast<uint64_t>(weights->counters().size()));
  report.summarise("weights", fmt::format("in {} TCAM terms, on {} counters", weights->tcam_terms(),
                                          weights->counters().size()));
  options.start_backend = [weights](const Config& loaded, const NetworkOptions& network) {
    return std::make_unique<HeldBackend>(loaded, network, weights);
  };
  options.exact_traffic = [weights](const Job& job) { return traffic_of(*weights, job); };
  return options;
}

}  // namespace wiremul
