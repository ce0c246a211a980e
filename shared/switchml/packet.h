// The UDP payloads between workers and their switch. docs/switchml.md describes both.
#pragma once

#include "shared/switchml/internet.h"

namespace wiremul::switchml {

inline constexpr uint32_t kMaxWorkers = 32;
inline constexpr uint32_t kPoolSlots = 8192;
inline constexpr uint32_t kFewEntries = 64;
inline constexpr uint32_t kManyEntries = 256;

inline constexpr uint16_t kFirstDataPort = 0xbee0;
inline constexpr uint16_t kLastDataPort = 0xbeef;
inline constexpr uint16_t kSessionPort = 0xbedf;

// A set of ranks, one bit each.
using RankSet = uint32_t;
constexpr RankSet first_ranks(uint32_t count) { return (uint64_t{1} << count) - 1; }

// The switch takes the maximum of each.
using Exponents = std::array<int8_t, 2>;

// SwitchML's own header. Big-endian entries of 32 bits follow it.
struct DataHeader {
  uint8_t type_and_size;
  uint8_t job;
  [[gnu::packed]] uint32_t id;  // Little-endian.
  BigEndian<2> pool_index;
  Exponents exponents;

  static DataHeader of(uint32_t entries, uint8_t job, uint32_t id, uint32_t slot, uint32_t set,
                       Exponents exponents) {
    return {entries == kFewEntries ? uint8_t{0x11} : uint8_t{0x13}, job, id, set << 15 | slot, exponents};
  }

  // Zero for a size that no switch serves.
  uint32_t entries() const {
    const int size = type_and_size & 7;
    return size == 1 ? kFewEntries : size == 3 ? kManyEntries : 0;
  }
  uint32_t slot() const { return pool_index & 0x3fff; }
  uint32_t set() const { return pool_index >> 15; }
};
static_assert(sizeof(DataHeader) == 10);

constexpr size_t data_bytes(uint32_t entries) { return sizeof(DataHeader) + entries * sizeof(uint32_t); }

enum class SessionKind : uint8_t {
  // From a worker.
  join = 1,
  ask = 2,
  // From the switch.
  gathering = 3,  // `ranks` have asked to join with these settings.
  running = 4,    // `ranks` have sent the packet that was asked about.
  ended = 5,
  stranger = 6,    // The switch has no worker with the sender's addresses.
  wrong_rank = 7,  // It has them as `rank`, among `workers`.
};

// Our addition to SwitchML, in place of its controller. An answer repeats what it does not set.
struct SessionMessage {
  SessionKind kind;
  uint8_t rank;
  uint8_t workers;
  uint8_t spare;
  BigEndian<2> entries;
  BigEndian<2> window;
  BigEndian<8> nonce;      // Random, and the worker's for its life.
  BigEndian<4> roll_call;  // The last that the worker heard.
  BigEndian<4> id;         // The packet asked about. In the answer to a join, the session's first.
  BigEndian<4> ranks;
};
static_assert(sizeof(SessionMessage) == 28);

}  // namespace wiremul::switchml
