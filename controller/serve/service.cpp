#include "controller/serve/service.h"

#include <spdlog/spdlog.h>

#include "controller/serve/matmul_work.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

constexpr std::chrono::milliseconds kIdleStep{100};
constexpr std::chrono::milliseconds kHangUpStep{50};
// Beyond the queue's places, so that /healthz, /metrics and refusals are answered while it is full.
constexpr size_t kSpareThreads = 32;

constexpr std::string_view kCompletions = "/v1/completions";
constexpr std::string_view kMatmul = "/v1/matmul";
constexpr std::string_view kModels = "/v1/models";
constexpr std::string_view kOneModel = "/v1/models/";
constexpr std::string_view kHealth = "/healthz";
constexpr std::string_view kMetrics = "/metrics";
constexpr std::string_view kOther = "other";

// One of a fixed few, since it labels metrics.
std::string_view endpoint_of(std::string_view path) {
  if (path.starts_with(kOneModel)) return kModels;
  for (const std::string_view known : {kCompletions, kMatmul, kModels, kHealth, kMetrics}) {
    if (path == known) return known;
  }
  return kOther;
}

ApiError client_gone() { return {499, "client_gone", "the client hung up"}; }

// Passes on an order's output until it ends. Throws its failure.
void relay(WorkOrder& order, const std::function<bool()>& hung_up, const HttpWrite& write) {
  while (true) {
    const WorkOrder::Output output = order.take_output(kHangUpStep);
    if (!write(output.text)) throw client_gone();
    if (output.failure) throw ApiError(*output.failure);
    if (output.ended) return;
    if (hung_up()) throw client_gone();
  }
}

}  // namespace

HttpService::HttpService(const ServeConfig& config, const AccessRules& access, ServedModel model,
                         JobRunner& runner, const Precision& precision)
    : access_(access),
      model_(std::move(model)),
      runner_(runner),
      precision_(precision),
      body_bytes_(static_cast<size_t>(config.max_body_mb) << 20),
      queue_(config.max_queue + 1),
      http_(config.host, config.port, {config.max_queue + 1 + kSpareThreads, body_bytes_},
            std::bind_front(&HttpService::answer, this)) {}

void HttpService::run(const std::function<void()>& between_requests) {
  try {
    between_requests();
    http_.start();
    while (true) {
      throw_if_interrupted();
      if (!http_.accepting()) throw RunError("{} no longer accepts connections", url());
      current_ = queue_.next(kIdleStep);
      std::optional<ApiError> failure = current_ ? run_current() : std::nullopt;
      // Before the reply ends, so that the metrics are up to date by then.
      between_requests();
      if (current_) std::exchange(current_, nullptr)->end(std::move(failure));
    }
  } catch (const std::exception& error) {
    const ApiError reason =
        interrupt_requested
            ? ApiError(503, "stopping", "the service is stopping")
            : ApiError(503, "pipeline_failed", fmt::format("the pipeline failed: {}", error.what()));
    if (current_) current_->end(reason);
    queue_.close(reason);
    throw;
  }
}

std::optional<ApiError> HttpService::run_current() {
  metrics_.count_queue_wait(current_->seconds_waited());
  std::optional<ApiError> failure;
  running_ = true;
  try {
    current_->run();
  } catch (const RunError&) {
    throw;
  } catch (const std::exception& error) {
    failure = ApiError::from(error);
  }
  running_ = false;
  return failure;
}

void HttpService::abandon_if_cancelled() const {
  if (current_ && current_->cancelled()) throw client_gone();
}

ApiReply HttpService::answer(const ApiRequest& request) {
  const Visit visit{std::string(endpoint_of(request.path))};
  ApiReply reply;
  try {
    reply = route(request, visit);
  } catch (const std::exception& error) {
    const ApiError refusal = ApiError::from(error);
    reply = {.status = refusal.status(), .body = refusal.json()};
  }
  if (!reply.stream) record(visit, reply.status);
  return reply;
}

ApiReply HttpService::route(const ApiRequest& request, const Visit& visit) {
  const std::string_view endpoint = visit.endpoint;
  access_.refuse_web_pages(request);
  if (endpoint != kHealth) access_.require_key(request);
  if (endpoint == kOther) {
    throw ApiError(404, "unknown_url",
                   fmt::format("there is no such endpoint; use {}, {}, {}, {} or {}", kCompletions, kModels,
                               kMatmul, kHealth, kMetrics));
  }
  const bool works = endpoint == kCompletions || endpoint == kMatmul;
  if (works ? request.method != "POST" : request.method != "GET" && request.method != "HEAD")
    throw ApiError(405, "wrong_method", fmt::format("{} takes {}", endpoint, works ? "POST" : "GET"));

  if (works) return queue_work(request, visit);
  if (endpoint == kMetrics)
    return {.content_type = "text/plain; version=0.0.4", .body = metrics_.text(queue_.waiting(), running_)};
  if (endpoint == kHealth) {
    queue_.require_open();
    return {.body = R"({"status":"ok"})"};
  }
  if (request.path == kModels) return {.body = R"({"object":"list","data":[)" + model_json(model_) + "]}"};
  require_served_model(request.path.substr(kOneModel.size()), model_);
  return {.body = model_json(model_)};
}

ApiReply HttpService::queue_work(const ApiRequest& request, const Visit& visit) {
  const auto place = std::make_shared<WorkQueue::Place>(queue_);
  Work work = [&, body = request.read_body()] {
    const std::scoped_lock lock(parsing_);
    return visit.endpoint == kMatmul
               ? matmul_work(body, runner_, precision_, body_bytes_)
               : completion_work(parse_completion_request(body, model_), model_, metrics_);
  }();
  ApiReply reply{.content_type = work.content_type};
  const bool streams = work.streams;
  place->submit(std::move(work));

  if (!streams) {
    relay(place->order(), request.hung_up, [&](std::string_view text) {
      reply.body += text;
      return true;
    });
    return reply;
  }
  reply.stream = [this, place, visit, hung_up = request.hung_up](const HttpWrite& write) {
    try {
      relay(place->order(), hung_up, write);
      record(visit, 200);
      write(server_sent_event("[DONE]"));
    } catch (const ApiError& error) {
      record(visit, error.status());
      write(server_sent_event(error.json()));
    }
  };
  return reply;
}

void HttpService::record(const Visit& visit, int status) {
  const double seconds = seconds_since(visit.start);
  metrics_.count_request(visit.endpoint, status, seconds);
  spdlog::debug("{}: {} after {:.3f} s", visit.endpoint, status, seconds);
}

}  // namespace wiremul
