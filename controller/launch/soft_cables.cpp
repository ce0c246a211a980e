#include <rte_eth_ring.h>
#include <rte_ethdev.h>
#include <unistd.h>

#include <bit>
#include <deque>

#include "controller/launch/host_ports.h"
#include "shared/base/error.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"

namespace wiremul {
namespace {

constexpr uint32_t kSoftWindow = 4096;
constexpr uint32_t kPayloadWindow = 1024;
constexpr uint32_t kSmallestPayloadWindow = 192;  // The planner keeps up to 128 buffers in stock.

class SoftCables final : public HostPorts {
 public:
  SoftCables(const PortRequest& request, EmbeddedSwitches& embedded)
      : request_(request), embedded_(embedded) {
    const Config& config = request.config;
    const bool payloads = config.pipeline.encoding == EncodingKind::registers;
    window = soft_window(config.pipeline, request.lanes);
    nics.resize(config.nics.size());
    for (const SwitchEntry& entry : config.switches)
      embedded.logins[embedded.count++].name.assign(entry.name);
    embedded.config = config.soft_switch;
    if (payloads) embedded.config.profile = Profile::p4;
    if (2 * config.cables.size() > kMaxSoftPorts) {
      throw InputError("soft switches take at most {} cables; remove some", kMaxSoftPorts / 2);
    }
    for (const Cable& cable : config.cables) {
      const Rings there = rings_towards(cable.to);
      const Rings back = rings_towards(cable.from);
      plug(cable.from, cable.to, back, there);
      plug(cable.to, cable.from, there, back);
    }
  }

 private:
  // One for each sending lane. Lanes share a ring if the receiver has fewer queues.
  struct Rings {
    std::vector<rte_ring*> by_lane;
    uint16_t queues;
  };

  static bool is_host(const CableEnd& end) { return end.port.empty(); }

  Rings rings_towards(const CableEnd& end) {
    Rings rings{.queues = is_host(end) ? std::max<uint16_t>(request_.rx_counters, 1) : request_.lanes};
    const uint32_t senders = (request_.lanes + rings.queues - 1) / rings.queues;
    // Twice the windows, so that duplicates and foreign frames find room too.
    const uint32_t size = std::bit_ceil(2 * window * senders);
    for (uint16_t lane = 0; lane < request_.lanes; ++lane) {
      const std::string name = fmt::format("cable{}", ring_count_++);
      const unsigned flags = RING_F_SC_DEQ | (senders == 1 ? RING_F_SP_ENQ : 0);
      rings.by_lane.push_back(
          lane < rings.queues
              ? check_dpdk(rte_ring_create(name.c_str(), size, SOCKET_ID_ANY, flags), "create a cable")
              : rings.by_lane[lane % rings.queues]);
    }
    return rings;
  }

  void plug(const CableEnd& end, const CableEnd& far_end, const Rings& in, const Rings& out) {
    const std::string name = fmt::format("end{}", started_.size());
    const int id =
        rte_eth_from_rings(name.c_str(), in.by_lane.data(), in.queues, out.by_lane.data(), request_.lanes, 0);
    if (id < 0) throw_dpdk_error(last_dpdk_error(), "create a ring port");
    // A ring port takes no buffers from its pool, but must be given one.
    started_.emplace_back(id, name, PortQueues{.rx = in.queues, .tx = request_.lanes}, unused_pool_);
    const Config& config = request_.config;
    if (is_host(end)) {
      const size_t nic = std::ranges::find(config.nics, end.device, &NicConfig::name) - config.nics.begin();
      nics[nic] = {{started_.back().id(), request_.receives_on(nic) ? in.queues : uint16_t{0}},
                   source_of_port(nic)};
      return;
    }
    EmbeddedSwitches::Port& port = embedded_.ports[embedded_.port_count++];
    port.switch_index =
        std::ranges::find(config.switches, end.device, &SwitchEntry::name) - config.switches.begin();
    port.id = started_.back().id();
    port.faces_host = is_host(far_end);
    port.name.assign(end.port);
  }

  const PortRequest request_;
  EmbeddedSwitches& embedded_;
  rte_mempool* unused_pool_ = create_frame_pool("unused", 1, 0);
  std::deque<StartedPort> started_;
  int ring_count_ = 0;
};

}  // namespace

// The stages of a lane take turns on a window of frames, so a smaller one costs more turns. A larger one
// falls out of the second-level cache; if that is too small anyway, the lanes share out the third.
uint32_t soft_window(const PipelineConfig& config, uint32_t lanes) {
  const bool payloads = config.encoding == EncodingKind::registers;
  if (config.window != 0) return std::max<uint32_t>(config.window, payloads ? kSmallestPayloadWindow : 1);
  const bool small_cache = ::sysconf(_SC_LEVEL2_CACHE_SIZE) < 1 << 20;
  return (payloads ? kPayloadWindow : kSoftWindow) * (small_cache ? std::clamp(8 / lanes, 1u, 4u) : 1);
}

std::unique_ptr<HostPorts> lay_soft_cables(const PortRequest& request, EmbeddedSwitches& embedded) {
  return std::make_unique<SoftCables>(request, embedded);
}

}  // namespace wiremul
