#include "controller/serve/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <fstream>

namespace wiremul {
namespace {

prometheus::Histogram::BucketBoundaries latency_buckets() {
  return {0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000};
}

double resident_bytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

void raise_to(prometheus::Counter& counter, uint64_t total) {
  counter.Increment(static_cast<double>(total) - counter.Value());
}

}  // namespace

struct ServiceMetrics::State {
  prometheus::Family<prometheus::Counter>& counters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  prometheus::Counter& counter(const std::string& name, const std::string& help) {
    return counters(name, help).Add({});
  }
  prometheus::Gauge& gauge(const std::string& name, const std::string& help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
  }
  prometheus::Family<prometheus::Histogram>& histograms(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& requests =
      counters("wiremul_requests_total", "Requests that have ended. Code 499 is a client that hung up.");
  prometheus::Family<prometheus::Histogram>& durations =
      histograms("wiremul_request_duration_seconds", "Time from a request's headers to its result.");
  prometheus::Histogram& queue_waits =
      histograms("wiremul_queue_wait_seconds", "Time that work waited for the pipeline.")
          .Add({}, latency_buckets());
  prometheus::Gauge& waiting = gauge("wiremul_requests_waiting", "Requests in the queue.");
  prometheus::Gauge& running = gauge("wiremul_requests_running", "Requests on the pipeline.");
  prometheus::Counter& prompt_tokens =
      counter("wiremul_prompt_tokens_total", "Tokens of prompts that have started.");
  prometheus::Counter& generated_tokens = counter("wiremul_generated_tokens_total", "Tokens generated.");
  prometheus::Counter& frames = counter("wiremul_frames_total", "Frames sent, without probes.");
  prometheus::Counter& bytes = counter("wiremul_frame_bytes_total", "Bytes in those frames, without FCS.");
  prometheus::Counter& resends =
      counter("wiremul_resends_total", "Parts that failed a check and were sent again.");
  prometheus::Gauge& free_mbufs = gauge("wiremul_free_mbufs", "Packet buffers that are free, in all pools.");
  prometheus::Gauge& memory = gauge("process_resident_memory_bytes", "The controller's resident memory.");
};

ServiceMetrics::ServiceMetrics() : state_(std::make_unique<State>()) {}

ServiceMetrics::~ServiceMetrics() = default;

void ServiceMetrics::count_request(const std::string& endpoint, int status, double seconds) {
  state_->requests.Add({{"endpoint", endpoint}, {"code", std::to_string(status)}}).Increment();
  state_->durations.Add({{"endpoint", endpoint}}, latency_buckets()).Observe(seconds);
}

void ServiceMetrics::count_queue_wait(double seconds) { state_->queue_waits.Observe(seconds); }

void ServiceMetrics::count_prompt_tokens(size_t tokens) {
  state_->prompt_tokens.Increment(static_cast<double>(tokens));
}

void ServiceMetrics::count_generated_token() { state_->generated_tokens.Increment(); }

void ServiceMetrics::set_pipeline(const Traffic& total, uint64_t free_mbufs) {
  raise_to(state_->frames, total.frames);
  raise_to(state_->bytes, total.bytes);
  raise_to(state_->resends, total.resends);
  state_->free_mbufs.Set(static_cast<double>(free_mbufs));
}

std::string ServiceMetrics::text(size_t waiting, bool running) {
  state_->waiting.Set(static_cast<double>(waiting));
  state_->running.Set(running ? 1 : 0);
  state_->memory.Set(resident_bytes());
  return prometheus::TextSerializer().Serialize(state_->registry.Collect());
}

}  // namespace wiremul
