#include "controller/cli/run_report/job_log.h"

namespace wiremul {
namespace {

// These carry the number of the nearest layer, which picks their route.
bool is_outside_layers(std::string_view operation) {
  return operation == "embedding" || operation == "head" || operation == "matmul";
}

}  // namespace

void Timeline::add(const Point& point) {
  // The last point is the newest, and stays only once it is far enough from the one before.
  if (points_.size() > 1 && points_.back().seconds - points_[points_.size() - 2].seconds < spacing_)
    points_.pop_back();
  if (points_.size() == kMostPoints) {
    for (size_t index = 0; index < kMostPoints / 2; ++index) points_[index] = points_[2 * index];
    points_.resize(kMostPoints / 2);
    spacing_ = 2 * point.seconds / kMostPoints;
  }
  points_.push_back(point);
}

Timeline::Point JobLog::mark() {
  if (!first_job_) first_job_ = Clock::now();
  const Traffic traffic = backend_.traffic();
  const Timeline::Point now{seconds_since(*first_job_), traffic.frames, traffic.bytes, traffic.resends};
  timeline_.add(now);
  return now;
}

void JobLog::run(const Job& job, std::span<int64_t> results) {
  const Timeline::Point before = mark();
  backend_.run(job, results);
  const Timeline::Point after = mark();
  const std::string operation(job.label.operation);
  const auto layer = is_outside_layers(operation) ? std::nullopt : std::optional(job.label.layer);
  const auto [entry, is_new] = cost_indices_.try_emplace({layer, operation}, costs_.size());
  if (is_new) costs_.push_back({layer, operation});
  Cost& cost = costs_[entry->second];
  ++cost.jobs;
  cost.total.seconds += after.seconds - before.seconds;
  cost.total.frames += after.frames - before.frames;
  cost.total.bytes += after.bytes - before.bytes;
  cost.total.resends += after.resends - before.resends;
}

}  // namespace wiremul
