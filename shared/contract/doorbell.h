#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace wiremul {

// Lets one thread sleep until another, in any process, has work for it. The sleeper calls arm(), looks for
// work once more, and then calls wait() or disarm(). Whoever publishes work calls ring() afterwards.
class alignas(64) Doorbell {
 public:
  void arm() {
    armed_.store(1, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }
  void disarm() { armed_.store(0, std::memory_order_relaxed); }
  bool armed() const { return armed_.load(std::memory_order_relaxed) != 0; }
  void wait(std::chrono::nanoseconds longest);

  void ring() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (armed()) wake();
  }

 private:
  void wake();

  std::atomic<uint32_t> armed_{0};
};

}  // namespace wiremul
