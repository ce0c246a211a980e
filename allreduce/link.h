#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "allreduce/include/wiremul/allreduce.h"

namespace wiremul::allreduce {

struct Datagram {
  uint16_t switch_port;
  std::span<const std::byte> payload;
};

// UDP to and from the switch, in batches. Any datagram may be lost.
class Link {
 public:
  virtual ~Link() = default;

  // Room for a payload. Fill it before the next call; it leaves at flush() at the latest.
  virtual std::byte* prepare(uint16_t switch_port, size_t bytes) = 0;
  virtual void flush() = 0;
  // Does not wait. What it returns is valid until it is called again.
  virtual std::span<const Datagram> receive() = 0;
  // Leaves the CPU to others until there may be something to receive.
  virtual void wait(std::chrono::nanoseconds longest) = 0;
};

std::unique_ptr<Link> open_socket_link(const Options& options);
std::unique_ptr<Link> open_shared_link(const Options& options);

}  // namespace wiremul::allreduce
