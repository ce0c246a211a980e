// Hands work from the HTTP threads to the pipeline's thread, and its output back.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "controller/serve/api.h"
#include "shared/base/clock.h"

namespace wiremul {

// One request's work and its output. Writing never waits, so a slow client cannot hold up the pipeline.
class WorkOrder {
 public:
  explicit WorkOrder(Work work) : work_(std::move(work)) {}

  // For the pipeline's thread.
  void run();
  void end(std::optional<ApiError> failure);
  double seconds_waited() const { return seconds_since(placed_); }
  bool cancelled() const { return cancelled_; }

  struct Output {
    std::string text;  // Since the last call.
    bool ended = false;
    std::optional<ApiError> failure;
  };
  // For the client's thread. Returns when there is news, or after `patience`.
  Output take_output(Clock::duration patience);
  void cancel() { cancelled_ = true; }

 private:
  Work work_;
  Clock::time_point placed_ = Clock::now();
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  Output output_;
};

class WorkQueue {
 public:
  // A request holds a place from before its body is read until it is answered. Giving it up cancels its work.
  class Place {
   public:
    // An ApiError if the queue is full or closed.
    explicit Place(WorkQueue& queue);
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

    void submit(Work work);
    WorkOrder& order() { return *order_; }

   private:
    WorkQueue& queue_;
    std::shared_ptr<WorkOrder> order_;
  };

  explicit WorkQueue(size_t places) : places_(places) {}

  // Null if nothing came.
  std::shared_ptr<WorkOrder> next(Clock::duration patience);
  // Fails all work that waits or comes later, and gives its clients a moment to be told.
  void close(const ApiError& reason);
  void require_open() const;
  size_t waiting() const;

 private:
  size_t places_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  size_t taken_ = 0;
  std::deque<std::shared_ptr<WorkOrder>> orders_;
  std::optional<ApiError> closed_;
};

}  // namespace wiremul
