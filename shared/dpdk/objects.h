// The DPDK objects of a run. The controller creates them, and workers find them by name.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "shared/contract/contract.h"

struct rte_mempool;
struct rte_ring;

namespace wiremul {

// Buffers that are large enough for any frame of ours, and start out as zeros.
rte_mempool* create_frame_pool(const std::string& name, uint32_t frames, uint32_t cache);
// Buffers for a port to receive into.
rte_mempool* create_receive_pool(const std::string& name, uint32_t frames);

// The contract, and for each lane its rings and pools. `pool_cache` suits a port that frees what it sent.
Contract& create_contract(const Settings& settings, uint32_t pool_frames, uint32_t pool_cache);

Contract& find_contract();
std::span<Sheet, kSlots> find_sheets(uint32_t rx_counter);
rte_ring* find_part_ring(uint32_t lane);
rte_ring* find_descriptor_ring(uint32_t lane);
rte_ring* find_payload_ring(uint32_t lane);
rte_mempool* find_frame_pool(uint32_t lane);
// For the copies that the soft switch makes.
rte_mempool* find_copy_pool();

// In all pools of the run.
uint64_t count_free_mbufs();

}  // namespace wiremul
