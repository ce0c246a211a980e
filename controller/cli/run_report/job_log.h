#pragma once

#include <map>
#include <optional>
#include <string>

#include "controller/launch/backend.h"
#include "shared/base/clock.h"

namespace wiremul {

// Running totals at moments of a run. When it is full, every other one goes, and new ones come half as often.
class Timeline {
 public:
  static constexpr size_t kMostPoints = 256;

  struct Point {
    double seconds = 0;
    uint64_t frames = 0;
    uint64_t bytes = 0;
    uint64_t resends = 0;
  };

  void add(const Point& point);
  // From zero to the newest.
  const std::vector<Point>& points() const { return points_; }

 private:
  std::vector<Point> points_{Point{}};
  double spacing_ = 1e-3;
};

// Runs jobs on a backend, and keeps what each operation of each layer cost.
class JobLog final : public JobRunner {
 public:
  struct Cost {
    std::optional<uint32_t> layer;  // Empty for work outside the layers.
    std::string operation;
    uint64_t jobs = 0;
    Timeline::Point total;
  };

  explicit JobLog(Backend& backend) : backend_(backend) {}

  void share(const std::shared_ptr<const Mapping>& mapping) override { backend_.share(mapping); }
  void run(const Job& job, std::span<int64_t> results) override;
  // Adds a point in the middle of a job.
  Timeline::Point mark();

  // In the order of their first jobs.
  const std::vector<Cost>& costs() const { return costs_; }
  const Timeline& timeline() const { return timeline_; }

 private:
  Backend& backend_;
  std::optional<Clock::time_point> first_job_;
  std::vector<Cost> costs_;
  std::map<std::pair<std::optional<uint32_t>, std::string>, size_t> cost_indices_;
  Timeline timeline_;
};

}  // namespace wiremul
