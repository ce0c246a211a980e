#pragma once

#include "controller/calculator/precision.h"
#include "controller/serve/access.h"
#include "controller/serve/completion.h"
#include "controller/serve/metrics.h"
#include "controller/serve/work_queue.h"

namespace wiremul {

// The HTTP API. Requests are read and checked on threads of their own. Their work runs in turn on the thread
// that calls run(), which owns the pipeline.
class HttpService {
 public:
  // Binds the port. The runner need not have started.
  HttpService(const ServeConfig& config, const AccessRules& access, ServedModel model, JobRunner& runner,
              const Precision& precision);

  const std::string& url() const { return http_.url(); }
  ServiceMetrics& metrics() { return metrics_; }

  // Serves until Ctrl-C or a RunError, answers the requests in hand, and throws. `between_requests` is called
  // after each request and ten times a second while idle.
  [[noreturn]] void run(const std::function<void()>& between_requests);
  // Call it before each job. It throws if the running request's client has gone.
  void abandon_if_cancelled() const;

 private:
  struct Visit {
    std::string endpoint;
    Clock::time_point start = Clock::now();
  };

  std::optional<ApiError> run_current();
  ApiReply answer(const ApiRequest& request);
  ApiReply route(const ApiRequest& request, const Visit& visit);
  ApiReply queue_work(const ApiRequest& request, const Visit& visit);
  void record(const Visit& visit, int status);

  AccessRules access_;
  ServedModel model_;
  JobRunner& runner_;
  Precision precision_;
  size_t body_bytes_;
  ServiceMetrics metrics_;
  WorkQueue queue_;
  std::mutex parsing_;  // Parsed JSON is many times its text's size, so there is one document at a time.
  std::shared_ptr<WorkOrder> current_;
  std::atomic<bool> running_ = false;
  HttpServer http_;  // Last, so that its threads end first.
};

}  // namespace wiremul
