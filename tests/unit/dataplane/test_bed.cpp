#include "tests/unit/dataplane/test_bed.h"

#include <gtest/gtest.h>
#include <rte_eth_ring.h>
#include <rte_mbuf.h>

#include <deque>

#include "shared/dpdk/eal.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"
#include "tests/unit/private_eal.h"

namespace wiremul {
namespace {

constexpr uint32_t kBedFrames = 4095;

struct RingCables {
  RingCables() {
    for (size_t port = 0; port < TestBed::kPorts; ++port) {
      const std::string name = "p" + std::to_string(port);
      in.push_back(rte_ring_create((name + "in").c_str(), 4096, SOCKET_ID_ANY, 0));
      out.push_back(rte_ring_create((name + "out").c_str(), 4096, SOCKET_ID_ANY, 0));
      const int id = rte_eth_from_rings(name.c_str(), &in.back(), 1, &out.back(), 1, 0);
      ports.push_back({name, started.emplace_back(id, name, PortQueues{}, pool).id(), port == 0});
    }
  }

  PrivateEal eal;
  rte_mempool* pool = create_receive_pool("frames", kBedFrames);
  std::vector<rte_ring*> in;
  std::vector<rte_ring*> out;
  std::deque<StartedPort> started;
  std::vector<CabledPort> ports;
};

RingCables& cables() {
  static RingCables once;
  return once;
}

}  // namespace

Octets HandMadeFrame::octets() const {
  Octets octets;
  const auto append = [&](uint64_t value, int count) {
    while (count-- != 0) octets.push_back(value >> 8 * count);
  };
  append(destination, 6);
  append(source, 6);
  if (vlan != 0) append(0x8100'0000 | vlan, 4);
  append(0x88b5, 2);
  octets.resize(length);
  return octets;
}

TestBed::TestBed(const SoftSwitchConfig& behaviour)
    : config{.vlans = {{"blue", 10}, {"red", 20}},
             .ports = {{"p0", {"blue"}}, {"p1", {"blue"}}, {"p2", {"blue"}}, {"p3", {"red"}}}},
      plane("sw", cables().ports, 1, behaviour, cables().pool) {
  commit();
}

TestBed::~TestBed() { EXPECT_EQ(rte_mempool_avail_count(cables().pool), kBedFrames) << "buffers leaked"; }

void TestBed::filter(std::vector<FilterTerm> terms) {
  config.filters = {{"f", std::move(terms)}};
  config.vlans[0].input_filter = "f";
  commit();
}

std::vector<size_t> TestBed::send(size_t port, const std::vector<HandMadeFrame>& frames) {
  for (const HandMadeFrame& frame : frames) {
    rte_mbuf* buffer = check_dpdk(rte_pktmbuf_alloc(cables().pool), "take a buffer");
    std::ranges::copy(frame.octets(), rte_pktmbuf_append(buffer, frame.length));
    rte_ring_enqueue(cables().in[port], buffer);
  }
  while (plane.poll(0, 64, nullptr) != 0 || plane.holds_frames(0)) {
  }
  out.assign(kPorts, {});
  std::vector<size_t> counts;
  for (size_t exit = 0; exit < kPorts; ++exit) {
    for (void* taken = nullptr; rte_ring_dequeue(cables().out[exit], &taken) == 0;) {
      auto* buffer = static_cast<rte_mbuf*>(taken);
      const auto* first = rte_pktmbuf_mtod(buffer, const uint8_t*);
      out[exit].emplace_back(first, first + buffer->pkt_len);
      rte_pktmbuf_free_bulk(&buffer, 1);
    }
    counts.push_back(out[exit].size());
  }
  return counts;
}

}  // namespace wiremul
