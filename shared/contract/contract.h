// All that the processes share, in one block that the controller creates. It holds no pointers.
// Each structure names its only writer, and an atomic publishes the plain fields beside it.
//
// The life of a part, in one of kSlots slots:
//
//   controller   writes Slot::part, then Slot::epoch, then puts the slot on its lane's part ring
//   planner      puts chunks on the descriptor ring, and writes Slot::planned before the last one
//   TX worker    on reaching the last chunk, writes Slot::last_sequence and then Slot::sent_epoch
//   RX counter   clears its Sheet at the epoch's first frame, tallies, and then raises Lane::acknowledged
//   controller   once acknowledged >= last_sequence, reads the sheets, and accepts or sends again
//
// A slot is never reused before its last frame has been sent, and a job's memory does not change while any
// of its parts is in a slot. A frame that is later than that carries an old epoch, and is not tallied.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <type_traits>

#include "shared/base/fixed_text.h"
#include "shared/contract/doorbell.h"
#include "shared/terms/tiles.h"
#include "shared/wire/address.h"
#include "shared/wire/encoding.h"

namespace wiremul {

// A place in a region. Region 0 is nowhere.
struct Ref {
  uint32_t region = 0;
  uint64_t offset = 0;
};

// Controller. A file that it has open, which others map through /proc.
struct Region {
  uint32_t generation = 0;  // Rises when the entry is given to another file.
  int descriptor = -1;
};
inline constexpr size_t kMaxRegions = 1024;

// Controller, in a region.
struct SharedSum {
  Ref addends;  // BasicAddend<Ref>[addend_count]
  uint32_t addend_count;
  uint32_t outputs;
  Ref rows;
};

// Where a part's frames go, and how fast.
struct Delivery {
  uint16_t nic = 0;
  uint16_t vlan = 0;
  Mac source;
  uint32_t first_address = 0;
  bool probe = false;
  float ns_per_frame = 0;
  float ns_per_byte = 0;
};

// `outputs` outputs, from output `first_output` of the first of `sums` and on through the next ones.
// Or, for probes and for weights held in the switch, a ready list of descriptors.
struct Part {
  Ref sums;
  uint32_t first_output = 0;
  uint32_t outputs = 0;
  ColumnShare columns;
  CounterLayout layout;
  Ref listed;
  uint32_t listed_frames = 0;
  uint32_t read_registers = 0;  // With the register encoding, the part ends by asking for these.
  Delivery delivery;
};

struct Planned {
  uint64_t frames = 0;    // Reads of registers aside.
  uint64_t checksum = 0;  // The sum over all terms of checksum_weight(epoch, output) * term.
};

// A weight is odd, so that no single wrong output goes unnoticed.
inline constexpr int kChecksumWeightBits = 30;
constexpr int32_t checksum_weight(uint32_t epoch, uint32_t output_in_part) {
  uint64_t mixed = (uint64_t{epoch} << 32 | output_in_part) * 0x9e37'79b9'7f4a'7c15;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8'feb8'6659'fd93;
  return static_cast<int32_t>(mixed >> (64 - kChecksumWeightBits) | 1);
}

struct Slot {
  alignas(64) Part part;  // Controller.
  std::atomic<uint32_t> counters{0};
  std::atomic<uint32_t> epoch{0};
  alignas(64) Planned planned;                         // Planner.
  alignas(64) std::atomic<uint64_t> last_sequence{0};  // TX worker.
  std::atomic<uint32_t> sent_epoch{0};
  std::atomic<uint64_t> frames_sent{0};  // The controller sets it to zero with each part.
};

// On a descriptor ring, this comes before each run of descriptors.
struct ChunkHeader {
  uint8_t slot;
  bool last;
  uint16_t frames;
};
static_assert(sizeof(ChunkHeader) == sizeof(Descriptor));
inline constexpr uint32_t kChunkFrames = 2048;
inline constexpr uint32_t kDescriptorRingSize = 16384;

// One RX counter. What it has for one slot, in a block of their own: Sheet[rx_counters][kSlots].
// A word is a register that the switch returned, or a tally in a form that takes one addition.
struct Sheet {
  static constexpr int kByteBits = 38;  // Enough for as many of the longest frames as the other bits count.
  static constexpr uint64_t kOneFrame = uint64_t{1} << kByteBits;
  static constexpr Tally tally_of(uint64_t word) { return {word >> kByteBits, word % kOneFrame}; }

  alignas(64) std::atomic<uint32_t> epoch{0};
  alignas(64) std::array<uint64_t, kSlotCounters> words;
};

struct Lane {
  alignas(64) std::atomic<uint64_t> sent{0};  // TX worker: frames that the port has taken, fences aside.
  // Counted before the port gets them, since they can be back and accepted before `sent` is raised.
  std::atomic<uint64_t> written{0};
  std::atomic<uint64_t> written_bytes{0};
  // Any RX counter: the highest sequence seen. Every earlier frame has arrived or is lost, so lost frames
  // give their credits back as soon as a later frame or a fence arrives.
  alignas(64) std::atomic<uint64_t> acknowledged{0};
  std::atomic<uint64_t> lost{0};  // Controller: frames of failed parts that were sent and not counted.
};

enum class StageKind : uint8_t { planner, tx, rx, soft_switch };
inline constexpr size_t kStageKinds = 4;

enum class Phase : uint8_t { starting, running, failed };

struct Station {
  int cpu = 0;  // Controller.
  bool shares_cpu = true;
  Doorbell bell;
  Doorbell turn_bell;
  std::atomic<uint32_t> turn{0};  // In the first station of a CPU: whichever of its stages has the turn.
  alignas(64) std::atomic<Phase> phase{Phase::starting};  // The stage, from here on.
  int pid = 0;
  std::atomic<uint64_t> heartbeat{0};
  std::atomic<uint64_t> busy_ns{0};  // In polls that worked.
  std::atomic<uint64_t> frames{0};
  std::atomic<uint64_t> ignored{0};  // Foreign and late frames.
  FixedText<500> failure;
};

// Controller.
struct HostPort {
  uint16_t id = 0;
  uint16_t rx_queues = 0;  // Those that RX counters poll, which is none on a port that only sends.
};

inline constexpr size_t kMaxSoftPorts = 28;

struct EmbeddedSwitches {
  struct Port {
    uint16_t switch_index = 0;
    uint16_t id = 0;
    bool faces_host = false;
    FixedText<32> name;
  };
  struct Login {
    FixedText<64> name;  // Controller.
    int port = 0;        // Soft switch, published by its stations' phase.
    FixedText<200> host_key;
  };

  uint32_t count = 0;  // Controller, but for the logins.
  uint32_t port_count = 0;
  std::array<Port, kMaxSoftPorts> ports;
  SoftSwitchConfig config;
  FixedText<200> authorized_key;
  std::array<Login, kMaxSwitches> logins;
};

// The first frames of the work, as the soft switch took them in or else as the TX workers sent them.
struct Capture {
  struct Record {
    int64_t unix_ns;
    uint32_t length;
    std::array<std::byte, 1524> bytes;
  };

  Ref records;  // Controller.
  uint64_t capacity = 0;
  alignas(64) std::atomic<uint64_t> claimed{0};  // Whoever records.
};

// Controller, before any worker starts.
struct Settings {
  int controller_pid = 0;
  uint32_t lanes = 1;
  uint32_t rx_counters = 1;
  uint32_t burst = 0;
  uint32_t window = 0;
  uint32_t fence_epoch = 0;
  bool frames_return = true;  // To an RX counter, so that credits apply.
  bool payloads = false;      // The register encoding: planners fill the frames, and only replies return.
  uint32_t nic_count = 0;
  std::array<HostPort, kMaxNics> nics;
};
inline constexpr uint32_t kMaxBurst = 512;

struct Contract {
  Settings settings;
  std::atomic<bool> stopping{false};  // Controller.
  std::atomic<uint64_t> resends{0};
  Doorbell controller_bell;
  std::array<Region, kMaxRegions> regions;
  std::array<Slot, kSlots> slots;
  std::array<Lane, kMaxLanes> lanes;
  std::array<std::array<Station, kMaxLanes>, kStageKinds> stations;
  EmbeddedSwitches embedded;
  Capture capture;

  Station& station(StageKind kind, size_t index) { return stations[static_cast<size_t>(kind)][index]; }
  uint32_t count_of(StageKind kind) const {
    if (kind == StageKind::rx) return settings.rx_counters;
    return kind == StageKind::soft_switch && embedded.count == 0 ? 0 : settings.lanes;
  }
};

static_assert(std::is_trivially_copyable_v<BasicAddend<Ref>> && std::is_trivially_copyable_v<Part>);
static_assert(std::is_trivially_destructible_v<Contract> && std::atomic<uint64_t>::is_always_lock_free);

// For a counter with one writer, which needs no locked instruction.
inline void count_up(std::atomic<uint64_t>& counter, uint64_t by) {
  counter.store(counter.load(std::memory_order_relaxed) + by, std::memory_order_release);
}

}  // namespace wiremul
