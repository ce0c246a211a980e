#include "controller/cli/held_matmul.h"

#include "controller/launch/held_network.h"

namespace wiremul {
namespace {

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
    return start_held_network(loaded, network, weights);
  };
  options.exact_traffic = [weights](const Job& job) { return held_traffic(*weights, job); };
  return options;
}

}  // namespace wiremul
