#include "shared/dpdk/objects.h"

#include <fmt/core.h>
#include <rte_mbuf.h>
#include <rte_memzone.h>
#include <rte_ring.h>

#include <memory>

#include "shared/dpdk/eal.h"

namespace wiremul {
namespace {

constexpr uint32_t kFrameRoom = 1536;
constexpr uint32_t kCopyFrames = 4095;
constexpr const char* kContractName = "contract";
constexpr const char* kCopyPoolName = "copies";

std::string sheets_name(uint32_t rx_counter) { return fmt::format("sheets{}", rx_counter); }
std::string part_ring_name(uint32_t lane) { return fmt::format("parts{}", lane); }
std::string descriptor_ring_name(uint32_t lane) { return fmt::format("descriptors{}", lane); }
std::string payload_ring_name(uint32_t lane) { return fmt::format("payloads{}", lane); }
std::string frame_pool_name(uint32_t lane) { return fmt::format("frames{}", lane); }

template <class T>
T* reserve_zone(const std::string& name, size_t count) {
  const auto* zone = rte_memzone_reserve(name.c_str(), count * sizeof(T), SOCKET_ID_ANY, 0);
  auto* objects = static_cast<T*>(check_dpdk(zone, "reserve shared memory")->addr);
  std::uninitialized_value_construct_n(objects, count);
  return objects;
}

template <class T>
T* find_zone(const std::string& name) {
  return static_cast<T*>(check_dpdk(rte_memzone_lookup(name.c_str()), "find the shared memory")->addr);
}

// It has room for pointers, and only the first half is touched. C++ cannot link rte_ring_create_elem in
// DPDK 24.11, whose header lacks the extern "C".
void create_word_ring(const std::string& name, uint32_t size) {
  check_dpdk(rte_ring_create(name.c_str(), size, SOCKET_ID_ANY, RING_F_SP_ENQ | RING_F_SC_DEQ),
             "create a ring");
}

rte_mempool* create_pool(const std::string& name, uint32_t frames, uint32_t cache, uint16_t room) {
  return check_dpdk(
      rte_pktmbuf_pool_create_by_ops(name.c_str(), frames, cache, 0, room, SOCKET_ID_ANY, "ring_mp_mc"),
      "create a pool of frames");
}

rte_mempool* find_pool(const std::string& name) {
  rte_mempool* pool = check_dpdk(rte_mempool_lookup(name.c_str()), "find a pool of frames");
  // A pool holds an index into a table that each process fills as it loads its drivers.
  if (std::string_view(rte_mempool_get_ops(pool->ops_index)->name) != "ring_mp_mc") {
    throw_dpdk_error(EINVAL, "use the controller's pools with other DPDK drivers than it loaded");
  }
  return pool;
}

}  // namespace

rte_mempool* create_frame_pool(const std::string& name, uint32_t frames, uint32_t cache) {
  rte_mempool* pool = create_pool(name, frames, cache, RTE_PKTMBUF_HEADROOM + kFrameRoom);
  const auto clear = [](rte_mempool*, void*, void* object, unsigned) {
    auto* frame = static_cast<rte_mbuf*>(object);
    std::memset(frame->buf_addr, 0, frame->buf_len);
  };
  rte_mempool_obj_iter(pool, clear, nullptr);
  return pool;
}

rte_mempool* create_receive_pool(const std::string& name, uint32_t frames) {
  return create_pool(name, frames, 256, RTE_MBUF_DEFAULT_BUF_SIZE);
}

Contract& create_contract(const Settings& settings, uint32_t pool_frames, uint32_t pool_cache) {
  Contract& contract = *reserve_zone<Contract>(kContractName, 1);
  contract.settings = settings;
  for (uint32_t index = 0; index < settings.rx_counters; ++index)
    reserve_zone<Sheet>(sheets_name(index), kSlots);
  for (uint32_t lane = 0; lane < settings.lanes; ++lane) {
    create_word_ring(part_ring_name(lane), 2 * kSlots);
    create_word_ring(descriptor_ring_name(lane), kDescriptorRingSize);
    if (settings.payloads) {
      check_dpdk(rte_ring_create(payload_ring_name(lane).c_str(), pool_frames, SOCKET_ID_ANY,
                                 RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ),
                 "create a ring");
    }
    create_frame_pool(frame_pool_name(lane), pool_frames, pool_cache);
  }
  create_frame_pool(kCopyPoolName, kCopyFrames, 0);
  return contract;
}

Contract& find_contract() { return *find_zone<Contract>(kContractName); }

std::span<Sheet, kSlots> find_sheets(uint32_t rx_counter) {
  return std::span<Sheet, kSlots>(find_zone<Sheet>(sheets_name(rx_counter)), kSlots);
}

rte_ring* find_part_ring(uint32_t lane) {
  return check_dpdk(rte_ring_lookup(part_ring_name(lane).c_str()), "find a lane's part ring");
}

rte_ring* find_descriptor_ring(uint32_t lane) {
  return check_dpdk(rte_ring_lookup(descriptor_ring_name(lane).c_str()), "find a lane's descriptor ring");
}

rte_ring* find_payload_ring(uint32_t lane) {
  return check_dpdk(rte_ring_lookup(payload_ring_name(lane).c_str()), "find a lane's payload ring");
}

rte_mempool* find_frame_pool(uint32_t lane) { return find_pool(frame_pool_name(lane)); }

rte_mempool* find_copy_pool() { return find_pool(kCopyPoolName); }

uint64_t count_free_mbufs() {
  uint64_t count = 0;
  rte_mempool_walk(
      [](rte_mempool* pool, void* total) { *static_cast<uint64_t*>(total) += rte_mempool_avail_count(pool); },
      &count);
  return count;
}

}  // namespace wiremul
