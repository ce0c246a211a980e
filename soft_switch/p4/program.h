// What the p4 profile adds to a switch: programs that see each burst before ordinary forwarding does.
#pragma once

#include <cstdint>

#include "shared/dpdk/frames.h"

namespace wiremul {

// The ways out of a switch, on one lane's queues.
class Egress {
 public:
  virtual ~Egress() = default;

  virtual uint32_t lane() const = 0;
  virtual size_t port_count() const = 0;
  // For new frames. Senders reuse their buffers as they left them, so never change one that arrived.
  virtual rte_mempool* pool() const = 0;
  // Takes the frames, and sends them as they are. The chances of faults apply to them too.
  virtual void send(size_t port, Frames frames) = 0;
};

class P4Program {
 public:
  virtual ~P4Program() = default;

  // Frees or sends the frames that are its own, and returns the others in order: a part of `frames`,
  // which it may overwrite. All lanes call it at once.
  virtual Frames take(size_t port, Frames frames, Egress& egress) = 0;
};

}  // namespace wiremul
