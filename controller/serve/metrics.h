#pragma once

#include <memory>
#include <string>

#include "controller/scheduler/traffic.h"

namespace wiremul {

// What /metrics shows. Any thread may call it.
class ServiceMetrics {
 public:
  ServiceMetrics();
  ~ServiceMetrics();

  void count_request(const std::string& endpoint, int status, double seconds);
  void count_queue_wait(double seconds);
  void count_prompt_tokens(size_t tokens);
  void count_generated_token();
  // From one thread only.
  void set_pipeline(const Traffic& total, uint64_t free_mbufs);

  // In Prometheus's text format.
  std::string text(size_t waiting, bool running);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wiremul
