// The fields of our MAC addresses. A destination is 02:77:6d followed by a 24-bit counter address:
//
//   00:00:00 - 07:ff:ff   rx_counter's tallies: 64 slots of 8,192 counters
//   10:00:00 - 10:ff:ff   the switch's own filter counters
//   20:00:00 - 20:ff:ff   outputs of a matrix that is held in filter terms
//   30:00:00 - 37:ff:ff   the registers of a P4 switch: 64 slots of 8,192
//   38:00:00 - 3f:ff:ff   the same registers, which a read here does not clear: several hosts read one sum
//   ff:00:00 - ff:00:ff   fences, by lane
//
// The first octet of the address is its batch. A /32 prefix matches one batch, and /32 and /48 are
// lengths that are known to work on a QFX5100.
#pragma once

#include <cstdint>

#include "shared/wire/mac.h"

namespace wiremul {

inline constexpr uint32_t kSlots = 64;
inline constexpr uint32_t kSlotCounters = 8192;
inline constexpr uint32_t kTallyBatches = kSlots * kSlotCounters >> 16;
inline constexpr uint32_t kWindowRegisters = kSlots * kSlotCounters;

inline constexpr uint32_t kFilterCounterBase = 0x10'0000;
inline constexpr uint32_t kWeightedOutputBase = 0x20'0000;
inline constexpr uint32_t kRegisterBase = 0x30'0000;
inline constexpr uint32_t kKeptRegisterBase = kRegisterBase + kWindowRegisters;
inline constexpr uint32_t kFenceBase = 0xff'0000;

inline constexpr MacPrefix kOurDestinations{{0x02'77'6d'00'00'00}, 24};

constexpr Mac destination_of(uint32_t address) { return {kOurDestinations.address.value | address}; }
constexpr uint32_t address_of(Mac destination) { return destination.value & 0xff'ffff; }
constexpr MacPrefix batch_of(uint32_t address) { return {destination_of(address & 0xff'0000), 32}; }

constexpr bool keeps_registers(uint32_t address) { return address - kKeptRegisterBase < kWindowRegisters; }

// At least kWindowRegisters for an address in neither range of registers.
constexpr uint32_t register_at(uint32_t address) {
  return address - (keeps_registers(address) ? kKeptRegisterBase : kRegisterBase);
}

// The source of frames from a virtual port that has no address of its own.
constexpr Mac source_of_port(uint8_t index) { return {0x02'77'6f'00'00'00u | index}; }

// The source of frames that carry input `index` to a matrix held in filter terms.
constexpr Mac source_of_input(uint16_t index) { return {0x02'77'6e'00'00'00u | index}; }

}  // namespace wiremul
