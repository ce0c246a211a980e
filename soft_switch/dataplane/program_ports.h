#pragma once

#include <memory>
#include <vector>

#include "soft_switch/dataplane/fault_injector.h"
#include "soft_switch/dataplane/forwarder.h"
#include "soft_switch/p4/program.h"

namespace wiremul {

// One lane's ports as P4 programs use them. What the programs take and send is counted on the ports.
class ProgramPorts final : public Egress {
 public:
  ProgramPorts(uint32_t lane, rte_mempool* pool, std::vector<PortCounters>& counters)
      : lane_(lane), pool_(pool), counters_(counters) {}

  // `faults` is null for a sound cable.
  void add_port(uint16_t ethdev, const Faults* faults);

  // Returns the frames that no program took.
  Frames run(std::span<const std::unique_ptr<P4Program>> programs, size_t port, Frames frames);
  // Sends the delayed frames that are due, and says how many they were.
  size_t release_held_frames();
  bool holds_frames() const;

  uint32_t lane() const override { return lane_; }
  size_t port_count() const override { return exits_.size(); }
  rte_mempool* pool() const override { return pool_; }
  void send(size_t port, Frames frames) override;

 private:
  struct Exit {
    uint16_t ethdev;
    std::unique_ptr<FaultInjector> cable;
  };

  void transmit(size_t port, Frames frames);

  uint32_t lane_;
  rte_mempool* pool_;
  std::vector<PortCounters>& counters_;
  std::vector<Exit> exits_;
};

}  // namespace wiremul
