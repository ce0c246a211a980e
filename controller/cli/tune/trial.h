#pragma once

#include "controller/cli/tune/search.h"
#include "controller/launch/backend.h"

namespace wiremul {

// Runs one fixed product, over and over, on pipelines with different knobs.
class TrialRunner {
 public:
  TrialRunner(Config config, BackendFactory start_backend, double seconds);

  // In a child process, because a process can start DPDK only once. The caller must have no other threads.
  // If the first trial cannot run, no other will, and its error is thrown.
  TuningTrial measure(const Knobs& knobs);

 private:
  struct Outcome;

  void run_in_child(const Knobs& knobs, Outcome& outcome);
  void send_until_loss(Backend& backend, TuningTrial& trial) const;

  Config config_;
  BackendFactory start_backend_;
  double seconds_;
  bool first_ = true;
  std::shared_ptr<Mapping> weights_;
  std::vector<float> inputs_;
  Job job_;
  std::vector<int64_t> expected_;
};

}  // namespace wiremul
