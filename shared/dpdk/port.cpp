#include "shared/dpdk/port.h"

#include <fmt/core.h>
#include <rte_dev.h>
#include <rte_ethdev.h>

#include "shared/dpdk/eal.h"

namespace wiremul {

StartedPort::StartedPort(uint16_t id, const std::string& name, PortQueues queues, rte_mempool* receive_pool)
    : id_(id), queues_(queues) {
  const std::string action =
      fmt::format("start port {} with {} TX and {} RX queues", name, queues.tx, queues.rx);
  const rte_eth_conf configuration{};
  check_dpdk(rte_eth_dev_configure(id, queues.rx, queues.tx, &configuration), action);
  check_dpdk(rte_eth_dev_adjust_nb_rx_tx_desc(id, &queues_.rx_descriptors, &queues_.tx_descriptors), action);
  const int socket = rte_eth_dev_socket_id(id);
  for (uint16_t queue = 0; queue < queues.rx; ++queue) {
    check_dpdk(rte_eth_rx_queue_setup(id, queue, queues_.rx_descriptors, socket, nullptr, receive_pool),
               action);
  }
  for (uint16_t queue = 0; queue < queues.tx; ++queue) {
    check_dpdk(rte_eth_tx_queue_setup(id, queue, queues_.tx_descriptors, socket, nullptr), action);
  }
  check_dpdk(rte_eth_dev_start(id), action);
  // Drivers without a MAC filter, such as net_null, have nothing to switch off.
  if (const int status = rte_eth_promiscuous_enable(id); status != -ENOTSUP) {
    check_dpdk(status, fmt::format("make port {} receive every destination", name));
  }
}

StartedPort::~StartedPort() {
  if (rte_eth_dev_stop(id_) == 0) rte_eth_dev_close(id_);
}

Mac mac_of_port(uint16_t id) {
  rte_ether_addr address{};
  check_dpdk(rte_eth_macaddr_get(id, &address), "read a port's address");
  Mac mac;
  for (const uint8_t octet : address.addr_bytes) mac.value = mac.value << 8 | octet;
  return mac;
}

uint16_t create_virtual_port(const std::string& vdev) {
  const std::string action = fmt::format("create the virtual port \"{}\"", vdev);
  check_dpdk(rte_dev_probe(vdev.c_str()), action);
  uint16_t id = 0;
  check_dpdk(rte_eth_dev_get_port_by_name(vdev.substr(0, vdev.find(',')).c_str(), &id), action);
  return id;
}

std::optional<uint32_t> link_speed(uint16_t id) {
  rte_eth_link link{};
  if (rte_eth_link_get_nowait(id, &link) != 0 || link.link_status != RTE_ETH_LINK_UP) return std::nullopt;
  return link.link_speed == RTE_ETH_SPEED_NUM_UNKNOWN ? 0 : link.link_speed;
}

}  // namespace wiremul
