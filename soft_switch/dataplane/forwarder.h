#pragma once

#include <atomic>
#include <vector>

#include "shared/base/pacer.h"
#include "shared/dpdk/frames.h"
#include "soft_switch/dataplane/tables.h"

namespace wiremul {

struct PortCounters {
  Tally input;
  Tally output;
  uint64_t input_drops = 0;
  uint64_t output_drops = 0;
  uint64_t oversized = 0;
};

// As a port counts them, with the FCS.
uint64_t bytes_in(Frames frames);

// One lane's part of one switch: it filters, counts and floods what arrives on that lane's queues.
// It learns no addresses. No destination of ours is ever a source, so hardware floods them all too.
class Forwarder {
 public:
  Forwarder(std::vector<uint16_t> ethdevs, uint16_t queue, uint32_t lanes, rte_mempool* copies,
            std::atomic<uint32_t>& shut_ports);

  void forward(const Tables& tables, size_t port, Frames frames);

  std::vector<Tally> filter_counters;
  std::vector<PortCounters> port_counters;

 private:
  // Frames that share source and tag, and so a VLAN and its filters.
  struct Flow {
    const Tables& tables;
    size_t port;
    bool tagged;
    uint16_t vlan;
    uint32_t longest;
  };

  // Frames in a row that all go to the same ports.
  struct Batch {
    Frames frames;
    uint64_t bytes = 0;
    uint32_t flood = 0;
    uint32_t mirror = 0;
  };

  size_t forward_flow(const Tables& tables, size_t port, Frames frames);
  void deliver(const Flow& flow, Batch batch);
  bool passes_storm_control(const Flow& flow, const Batch& batch);
  void transmit(const Flow& flow, size_t port, Frames frames, uint64_t bytes, bool copy);

  std::vector<uint16_t> ethdevs_;
  uint16_t queue_;
  uint32_t lanes_;
  rte_mempool* copies_;
  std::atomic<uint32_t>& shut_ports_;
  std::vector<Pacer> storm_budgets_;
  std::vector<rte_mbuf*> reworked_;
};

}  // namespace wiremul
