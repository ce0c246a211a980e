#pragma once

#include <deque>
#include <vector>

#include "shared/dpdk/port.h"
#include "shared/switchml/cable_file.h"
#include "soft_switch/p4/switchml_config.h"

struct rte_mbuf;
struct rte_ring;

namespace wiremul::switchml {

// The switch's ends of the cables to its local workers, as ethdev ports.
//
// DPDK's memif would do, but it cannot wake a sleeping switch, and it unmaps the rings of a worker that
// leaves while another thread may still be polling them.
class LocalPorts {
 public:
  LocalPorts(const SwitchMlConfig& config, rte_mempool* pool);

  const std::deque<StartedPort>& ports() const { return ports_; }
  const std::filesystem::path& path() const { return file_.path(); }
  Doorbell& bell() { return file_.board().switch_bell; }

  // Call these before and after each poll of the ports.
  void receive(uint32_t burst);
  void transmit();

 private:
  struct End {
    SharedCable& cable;
    rte_ring* in;
    rte_ring* out;
  };

  CableFile file_;
  rte_mempool* pool_;
  std::vector<End> ends_;
  std::deque<StartedPort> ports_;
  std::vector<rte_mbuf*> frames_;
};

}  // namespace wiremul::switchml
