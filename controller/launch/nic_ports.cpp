#include <rte_dev.h>
#include <rte_ethdev.h>
#include <spdlog/spdlog.h>

#include <deque>
#include <set>
#include <thread>

#include "controller/launch/host_ports.h"
#include "controller/machine/machine.h"
#include "shared/base/clock.h"
#include "shared/base/interrupt.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"

namespace wiremul {
namespace {

constexpr auto kLinkPatience = std::chrono::seconds(10);
// A tap queues 1,000 frames and a memif 1,024, whatever number of descriptors they were given.
constexpr uint32_t kVirtualQueueFrames = 512;

// Both ports of a ConnectX-3 have one PCI address, and their ethdev names do not hold it.
uint16_t find_port(const NicConfig& nic) {
  if (!nic.vdev.empty()) return create_virtual_port(nic.vdev);
  std::vector<uint16_t> matches;
  uint16_t id = 0;
  RTE_ETH_FOREACH_DEV(id) {
    rte_eth_dev_info info{};
    if (rte_eth_dev_info_get(id, &info) != 0) continue;
    if (nic.mac ? mac_of_port(id) == *nic.mac : nic.pci == rte_dev_name(info.device)) matches.push_back(id);
  }
  if (matches.empty()) {
    throw InputError(
        "DPDK found no port {} for nic {}; check the address, and that the card is bound to vfio-pci or, for "
        "a Mellanox card, that its ports are in Ethernet mode and mlx4_ib or mlx5_ib is loaded",
        nic.mac ? nic.mac->text() : nic.pci, nic.name);
  }
  if (nic.port ? *nic.port >= std::ssize(matches) : matches.size() > 1) {
    throw InputError("{} has {} port(s); give nic {} a `port` from 0 to {}", nic.pci, matches.size(),
                     nic.name, matches.size() - 1);
  }
  return matches[nic.port.value_or(0)];
}

void log_pause_setting(const NicConfig& nic, uint16_t id) {
  rte_eth_fc_conf pause{};
  if (rte_eth_dev_flow_ctrl_get(id, &pause) != 0) return;
  spdlog::info("{}: pause frames are {}", nic.name, pause.mode == RTE_ETH_FC_NONE ? "off" : "on");
}

class NicPorts final : public HostPorts {
 public:
  explicit NicPorts(const PortRequest& request) {
    window = UINT32_MAX;
    for (size_t index = 0; index < request.config.nics.size(); ++index) start(request, index);
    window = std::max(std::min<uint32_t>(window, PortQueues{}.rx_descriptors) / request.lanes, 32u);
    if (request.config.pipeline.window != 0) window = request.config.pipeline.window;
    wait_for_links(request.config);
  }

 private:
  void start(const PortRequest& request, size_t index) {
    const NicConfig& nic = request.config.nics[index];
    const bool is_virtual = !nic.vdev.empty();
    const uint16_t id = find_port(nic);
    if (std::ranges::count(started_, id, &StartedPort::id) != 0) {
      throw InputError("nic {} is the same port as an earlier one; name each port once", nic.name);
    }
    // RSS hashes only IP, so a NIC puts all our frames in one queue. A tap needs as many as it has for TX.
    const PortQueues queues{.rx = is_virtual ? request.lanes : uint16_t{1},
                            .tx = request.lanes,
                            .rx_descriptors = static_cast<uint16_t>(
                                is_virtual ? kVirtualQueueFrames : PortQueues{}.rx_descriptors)};
    rte_mempool* pool =
        create_receive_pool(fmt::format("received{}", index), queues.rx * queues.rx_descriptors + 4096);
    const StartedPort& port = started_.emplace_back(id, nic.name, queues, pool);
    const bool receives = request.receives_on(index);
    nics.push_back({{id, receives ? queues.rx : uint16_t{0}}, mac_of_port(id)});
    // A quarter stays free for foreign frames, and for descriptors that the driver has yet to refill.
    if (receives) window = std::min<uint32_t>(window, port.queues().rx_descriptors * 3 / 4);
    log_pause_setting(nic, id);
  }

  void wait_for_links(const Config& config) {
    const auto deadline = Clock::now() + kLinkPatience;
    for (size_t index = 0; index < nics.size(); ++index) {
      while (!link_speed(nics[index].port.id)) {
        throw_if_interrupted();
        if (Clock::now() > deadline) {
          throw RunError(
              "the link is down on nic {} after {} s; {}", config.nics[index].name, kLinkPatience.count(),
              config.nics[index].vdev.empty()
                  ? "check its cable and the switch port"
                  : "check that its peer runs, serves no other host, and has a queue for each lane");
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      }
      if (config.nics[index].vdev.empty()) nics[index].megabits = link_speed(nics[index].port.id).value_or(0);
    }
  }

  std::deque<StartedPort> started_;
};

}  // namespace

std::vector<std::string> nic_arguments(const Config& config) {
  std::set<std::string> allowed;
  for (const NicConfig& nic : config.nics) {
    if (!is_hardware(nic)) continue;
    const std::string address = Machine().pci_address_of(nic);
    // A port that is bound to vfio shows its MAC only to DPDK, which must then look at all such ports.
    if (address.empty()) return {};
    allowed.insert("--allow=" + address);
  }
  if (allowed.empty()) return {"--no-pci"};
  return {allowed.begin(), allowed.end()};
}

std::optional<int> numa_node_of_nics(const Config& config) {
  const Machine machine;
  const auto card = kPciDevices / machine.pci_address_of(config.nics.front());
  const auto node = static_cast<int>(machine.number(card / "numa_node", -1));
  return node < 0 ? std::nullopt : std::optional(node);
}

std::unique_ptr<HostPorts> start_nics(const PortRequest& request) {
  return std::make_unique<NicPorts>(request);
}

}  // namespace wiremul
