#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "controller/launch/placement.h"
#include "controller/scheduler/job.h"
#include "controller/scheduler/traffic.h"
#include "shared/config/config.h"

namespace wiremul {

struct NetworkOptions {
  std::optional<std::filesystem::path> pcap;
  uint64_t pcap_frames = 10000;
  std::function<void(std::string_view)> transcript;  // Hears the switches' replies, on several threads.
};

// What the pipeline runs with, whether it was configured or chosen.
struct PipelineShape {
  Placement placement;
  int burst = 0;
  int window = 0;
};

// The running pipeline and its switches, as a JobRunner. A process can make one, once.
class Network final : public JobRunner {
 public:
  Network(const Config& config, const NetworkOptions& options);
  ~Network() override;

  void share(const std::shared_ptr<const Mapping>& mapping) override;
  void run(const Job& job, std::span<int64_t> results) override;

  // Hears of each accepted part, on the caller's thread, inside run().
  void observe(std::function<void(const AcceptedPart&)> observer);
  // Ends the work: compares the switches' audit counters with what was sent, and completes the pcap.
  void finish();
  // Between jobs: a RunError if a stage has died. Call it ten times a second, to notice one that hangs.
  void watch();

  Traffic traffic() const;
  uint64_t free_mbufs() const;  // In all pools.
  Mode mode() const;
  int lanes() const;
  PipelineShape shape() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wiremul
