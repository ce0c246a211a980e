#pragma once

#include <functional>
#include <optional>

#include "controller/launch/pipeline.h"
#include "controller/readout/wiring.h"
#include "shared/dpdk/objects.h"

namespace wiremul {

// A running pipeline, logged in to its switches.
class Lab {
 public:
  Lab(const Config& config, NetworkPlan plan, const NetworkOptions& options);

  Pipeline& pipeline() { return pipeline_; }
  const Pipeline& pipeline() const { return pipeline_; }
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

// What all backends that run on a lab have in common.
class LabBackend : public Backend {
 public:
  void watch() final { lab_.pipeline().watch(); }
  uint64_t free_mbufs() const final { return count_free_mbufs(); }
  std::string_view mode() const final { return name_of(lab_.pipeline().mode()); }
  int lanes() const final { return static_cast<int>(lab_.wiring().lanes.count()); }
  PipelineShape shape() const final { return lab_.pipeline().shape(); }

 protected:
  LabBackend(const Config& config, NetworkPlan plan, const NetworkOptions& options)
      : lab_(config, std::move(plan), options) {}

  Lab lab_;
};

}  // namespace wiremul
