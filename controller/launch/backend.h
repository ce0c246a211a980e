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

// What runs a command's jobs. In `wiremul` it is always a network; only a test tool puts the host here.
class Backend : public JobRunner {
 public:
  // Hears of each accepted part, on the caller's thread, inside run().
  virtual void observe(std::function<void(const AcceptedPart&)> observer) = 0;

  // Ends the work: compares the switches' audit counters with what was sent, and completes the pcap.
  virtual void finish() = 0;

  // Between jobs: a RunError if a stage has died. Call it ten times a second, to notice one that hangs.
  virtual void watch() = 0;

  virtual Traffic traffic() const = 0;
  virtual uint64_t free_mbufs() const = 0;  // In all pools.
  virtual std::string_view mode() const = 0;
  virtual int lanes() const = 0;
  virtual PipelineShape shape() const { return {}; }
};

using BackendFactory = std::function<std::unique_ptr<Backend>(const Config&, const NetworkOptions&)>;

}  // namespace wiremul
