#include "controller/bench/stage_rates.h"

#include <rte_eth_ring.h>
#include <rte_ethdev.h>

#include <bit>
#include <random>

#include "controller/launch/hugepages.h"
#include "rx_counter/rx_counter.h"
#include "shared/base/clock.h"
#include "shared/base/interrupt.h"
#include "shared/dpdk/eal.h"
#include "shared/dpdk/frames.h"
#include "shared/dpdk/objects.h"
#include "shared/dpdk/port.h"
#include "shared/dpdk/run_folder.h"
#include "shared/wire/frame.h"
#include "tx_worker/tx_worker.h"

namespace wiremul {
namespace {

constexpr size_t kBenchmarkMegabytes = 96;
constexpr uint32_t kBenchmarkWindow = 2048;
constexpr uint32_t kBenchmarkEpoch = 1;

// Like a model's: every frame has a counter and a length of its own.
std::vector<Descriptor> mixed_descriptors() {
  std::mt19937 random(1);
  std::geometric_distribution<uint32_t> magnitude(1.0 / 48);
  std::vector<Descriptor> frames(kChunkFrames);
  for (Descriptor& frame : frames) {
    frame = {static_cast<uint16_t>(random() % 512),
             static_cast<uint16_t>(std::min(kLengthOfZero + 1 + magnitude(random), kLongestFrame))};
  }
  return frames;
}

Contract& contract_for(HostPort port, uint32_t pool_frames, uint32_t pool_cache) {
  Contract& contract = create_contract(
      {.burst = 128, .window = kBenchmarkWindow, .frames_return = false, .nic_count = 1, .nics = {port}},
      pool_frames, pool_cache);
  contract.slots[0].counters = kSlotCounters;
  contract.slots[0].epoch = kBenchmarkEpoch;
  return contract;
}

template <class Feed>
double frames_per_second(Stage& stage, const Station& station, double seconds, Feed feed) {
  const auto start = Clock::now();
  while (seconds_since(start) < seconds) {
    throw_if_interrupted();
    feed();
    while (stage.poll()) {
    }
  }
  return static_cast<double>(station.frames) / seconds_since(start);
}

double measure_tx(double seconds) {
  const StartedPort port(create_virtual_port("net_null0"), "null", {}, create_frame_pool("unused", 1, 0));
  Contract& contract = contract_for({port.id()}, 4095, 512);
  rte_ring* ring = find_descriptor_ring(0);
  std::vector<Descriptor> chunk = mixed_descriptors();
  chunk.insert(chunk.begin(), std::bit_cast<Descriptor>(ChunkHeader{.frames = kChunkFrames}));
  return frames_per_second(*make_tx_worker(contract, 0), contract.station(StageKind::tx, 0), seconds, [&] {
    rte_ring_sp_enqueue_bulk_elem(ring, chunk.data(), sizeof(Descriptor), chunk.size(), nullptr);
  });
}

double measure_rx(double seconds) {
  rte_ring* cable =
      check_dpdk(rte_ring_create("cable", 2 * kChunkFrames, SOCKET_ID_ANY, RING_F_SP_ENQ | RING_F_SC_DEQ),
                 "create a ring");
  const StartedPort port(rte_eth_from_ring(cable), "ring", {}, create_frame_pool("unused", 1, 0));
  Contract& contract = contract_for({port.id(), 1}, kChunkFrames, 0);
  rte_mempool* pool = find_frame_pool(0);
  std::vector<rte_mbuf*> frames(kChunkFrames);
  auto** buffers = reinterpret_cast<void**>(frames.data());

  // Buffers keep their frames when they are freed, so they are written once.
  check_dpdk(rte_mempool_get_bulk(pool, buffers, kChunkFrames), "take frames");
  const FrameWriter writer(destination_of(0), source_of_port(0), 1, {.epoch = kBenchmarkEpoch});
  uint64_t sequence = 0;
  for (const Descriptor descriptor : mixed_descriptors()) {
    rte_mbuf* frame = frames[sequence++];
    frame->pkt_len = frame->data_len = descriptor.length;
    writer.write(bytes_of(frame), descriptor.counter, sequence);
  }
  free_frames(frames);
  return frames_per_second(*make_rx_counter(contract, 0), contract.station(StageKind::rx, 0), seconds, [&] {
    if (rte_mempool_get_bulk(pool, buffers, kChunkFrames) == 0)
      rte_ring_sp_enqueue_bulk(cable, buffers, kChunkFrames, nullptr);
  });
}

}  // namespace

std::vector<std::string> benchmark_memory_arguments() {
  std::string obstacle;
  const bool hugepages = claim_hugepages(kBenchmarkMegabytes, obstacle).has_value();
  std::vector<std::string> arguments{"--no-pci", "-m", std::to_string(kBenchmarkMegabytes)};
  if (hugepages) {
    arguments.emplace_back("--in-memory");
  } else {
    arguments.insert(arguments.end(), {"--no-huge", "--no-shconf"});
  }
  return arguments;
}

double measure_stage(StageKind kind, double seconds) {
  const RunFolder run;
  std::vector<std::string> arguments = benchmark_memory_arguments();
  arguments.push_back("--file-prefix=" + run.name());
  const Eal eal(0, arguments);
  const int cpu = ::sched_getcpu();
  pin_this_thread({&cpu, 1});
  return kind == StageKind::tx ? measure_tx(seconds) : measure_rx(seconds);
}

}  // namespace wiremul
