#pragma once

#include <functional>
#include <optional>

#include "controller/launch/pipeline.h"
#include "controller/readout/wiring.h"

namespace wiremul {

// A running pipeline, logged in to its switches.
class Lab {
 public:
  Lab(const Config& config, NetworkPlan plan, const NetworkOptions& options);

  Pipeline& pipeline() { return pipeline_; }
  const Wiring& wiring() const { return wiring_; }

  // Commits what the plan needs and the switches lack, and keeps it only if `prove` returns.
  // Gives what was loaded on each switch.
  std::vector<Difference> apply(bool take_over, const std::function<void()>& prove);
  // The same without a take-over, but the switches are put back even if `prove` returns.
  void try_out(const std::function<void()>& prove);

 private:
  std::vector<Difference> stage(bool take_over, const std::function<void()>& prove);

  Config config_;
  NetworkPlan plan_;
  Pipeline pipeline_;
  Switches switches_;
  Wiring wiring_;
};

}  // namespace wiremul
