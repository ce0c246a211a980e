#include "controller/serve/work_queue.h"

#include <utility>

namespace wiremul {

void WorkOrder::run() {
  work_.run([this](std::string_view text) {
    const std::scoped_lock lock(mutex_);
    output_.text += text;
    changed_.notify_one();
  });
}

void WorkOrder::end(std::optional<ApiError> failure) {
  const std::scoped_lock lock(mutex_);
  output_.ended = true;
  output_.failure = std::move(failure);
  changed_.notify_one();
}

WorkOrder::Output WorkOrder::take_output(Clock::duration patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [this] { return output_.ended || !output_.text.empty(); });
  return {std::exchange(output_.text, {}), output_.ended, output_.failure};
}

WorkQueue::Place::Place(WorkQueue& queue) : queue_(queue) {
  const std::scoped_lock lock(queue_.mutex_);
  if (queue_.closed_) throw ApiError(*queue_.closed_);
  if (queue_.taken_ == queue_.places_)
    throw ApiError(429, "queue_full", "the queue is full; try again later, or raise serve.max_queue");
  ++queue_.taken_;
}

WorkQueue::Place::~Place() {
  const std::scoped_lock lock(queue_.mutex_);
  if (order_) order_->cancel();
  std::erase(queue_.orders_, order_);
  --queue_.taken_;
  queue_.changed_.notify_one();
}

void WorkQueue::Place::submit(Work work) {
  const std::scoped_lock lock(queue_.mutex_);
  if (queue_.closed_) throw ApiError(*queue_.closed_);
  order_ = queue_.orders_.emplace_back(std::make_shared<WorkOrder>(std::move(work)));
  queue_.changed_.notify_one();
}

std::shared_ptr<WorkOrder> WorkQueue::next(Clock::duration patience) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, patience, [this] { return !orders_.empty(); })) return nullptr;
  std::shared_ptr<WorkOrder> order = std::move(orders_.front());
  orders_.pop_front();
  return order;
}

void WorkQueue::close(const ApiError& reason) {
  std::unique_lock lock(mutex_);
  closed_ = reason;
  for (const auto& order : std::exchange(orders_, {})) order->end(reason);
  changed_.wait_for(lock, std::chrono::seconds(1), [this] { return taken_ == 0; });
}

void WorkQueue::require_open() const {
  const std::scoped_lock lock(mutex_);
  if (closed_) throw ApiError(*closed_);
}

size_t WorkQueue::waiting() const {
  const std::scoped_lock lock(mutex_);
  return orders_.size();
}

}  // namespace wiremul
