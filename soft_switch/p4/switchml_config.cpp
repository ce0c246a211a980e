#include "soft_switch/p4/switchml_config.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace wiremul::switchml {
namespace {

constexpr size_t kMaxBridgedHosts = 256;
constexpr size_t kMaxQueuePairs = 512;
constexpr int kLargest24Bits = 0xff'ffff;
// The address is from the range for benchmarks, 198.18.0.0/15.
constexpr Endpoint kFirstLocalWorker{{0x02'77'70'00'00'00}, 0xc6'12'00'01};

void read_ip(TableReader& table, uint32_t& ip) {
  std::string text;
  table.read("ip", text);
  if (text.empty()) return;
  in_addr address{};
  if (::inet_pton(AF_INET, text.c_str(), &address) != 1) {
    table.refuse("ip", "must be an IPv4 address, such as \"10.0.0.1\"");
  }
  ip = ntohl(address.s_addr);
}

class HostReader {
 public:
  HostReader(std::span<const CableEnd> ports, Mac switch_mac) : ports_(ports), macs_{switch_mac} {}

  // Finishes `table`.
  BridgedHost read(TableReader& table) {
    std::optional<Mac> mac;
    std::string port;
    table.read("mac", mac);
    table.read("port", port);
    table.finish();
    table.require("mac");
    table.require("port");
    const auto named = std::ranges::find(ports_, checked_port_name(table, "port", port), &CableEnd::port);
    if (named == ports_.end()) table.refuse("port", "is the name of no [[port]]; add one, or correct it");
    const BridgedHost host{mac.value_or(Mac{}), static_cast<size_t>(named - ports_.begin())};
    if (!macs_.insert(host.mac).second) table.refuse("mac", "is used twice; give each host its own");
    return host;
  }

 private:
  std::span<const CableEnd> ports_;
  std::set<Mac> macs_;
};

WorkerEntry read_worker(TableReader& table, HostReader& hosts) {
  WorkerEntry worker;
  read_ip(table, worker.endpoint.ip);
  table.read("rkey", worker.rkey, 0, UINT32_MAX);
  table.read("qpns", worker.qpns, 0, kLargest24Bits);
  table.read("psns", worker.psns, 0, kLargest24Bits);
  const BridgedHost host = hosts.read(table);
  table.require("ip");
  worker.endpoint.mac = host.mac;
  worker.port = host.port;
  if (worker.qpns.size() > kMaxQueuePairs) {
    table.refuse("qpns", fmt::format("has more than {} queues; use fewer", kMaxQueuePairs));
  }
  if (!table.has("psns")) worker.psns.resize(worker.qpns.size());
  if (worker.psns.size() != worker.qpns.size()) table.refuse("psns", "must have one number for each of qpns");
  return worker;
}

}  // namespace

void SwitchMlConfig::add_local_workers(uint32_t count, size_t first_port) {
  local_workers = count;
  for (uint32_t index = 0; index < count; ++index) {
    workers.push_back(
        {{{kFirstLocalWorker.mac.value + index}, kFirstLocalWorker.ip + index}, first_port + index});
  }
}

SwitchMlConfig read_switchml(TableReader table, std::span<const CableEnd> ports) {
  SwitchMlConfig config;
  std::optional<Mac> mac;
  uint32_t local_workers = 0;
  table.read("mac", mac);
  read_ip(table, config.endpoint.ip);
  table.read("local_workers", local_workers, 0, kMaxWorkers);
  table.read("shared_memory", config.shared_memory);
  std::vector<TableReader> workers = table.tables("worker", kMaxWorkers);
  std::vector<TableReader> hosts = table.tables("host", kMaxBridgedHosts);
  table.finish();
  config.endpoint.mac = mac.value_or(config.endpoint.mac);

  HostReader reader(ports, config.endpoint.mac);
  std::set ips{config.endpoint.ip};
  for (TableReader& entry : workers) {
    const WorkerEntry& worker = config.workers.emplace_back(read_worker(entry, reader));
    if (!ips.insert(worker.endpoint.ip).second) entry.refuse("ip", "is used twice; give each worker its own");
    if (worker.qpns.size() != config.workers.front().qpns.size() || (local_workers && !worker.qpns.empty())) {
      entry.refuse("qpns", "must be as long for every worker, and local workers have none");
    }
  }
  for (TableReader& entry : hosts) config.hosts.push_back(reader.read(entry));

  if (local_workers != 0) table.require("shared_memory");
  if (local_workers == 0 && (workers.empty() || table.has("shared_memory"))) {
    table.refuse("local_workers",
                 "must be 1 or more, unless there is a [[switchml.worker]] and no shared_memory");
  }
  if (std::max(workers.size(), ports.size()) + local_workers > kMaxWorkers) {
    table.refuse("local_workers", fmt::format("makes more than {} workers or ports; lower it", kMaxWorkers));
  }
  config.add_local_workers(local_workers, ports.size());
  return config;
}

}  // namespace wiremul::switchml
