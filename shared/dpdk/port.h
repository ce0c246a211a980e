#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "shared/wire/mac.h"

struct rte_mempool;

namespace wiremul {

struct PortQueues {
  uint16_t rx = 1;
  uint16_t tx = 1;
  uint16_t rx_descriptors = 4096;
  uint16_t tx_descriptors = 1024;
};

// A started, promiscuous ethdev port. Start all ports before any secondary attaches.
class StartedPort {
 public:
  StartedPort(uint16_t id, const std::string& name, PortQueues queues, rte_mempool* receive_pool);
  StartedPort(const StartedPort&) = delete;
  StartedPort& operator=(const StartedPort&) = delete;
  ~StartedPort();

  uint16_t id() const { return id_; }
  const PortQueues& queues() const { return queues_; }

 private:
  uint16_t id_;
  PortQueues queues_;
};

// Creates the virtual device of a string such as "net_tap0,iface=wm0", and gives its port id.
uint16_t create_virtual_port(const std::string& vdev);

Mac mac_of_port(uint16_t id);
// In Mb/s, which is zero if unknown. Empty while the link is down.
std::optional<uint32_t> link_speed(uint16_t id);

}  // namespace wiremul
