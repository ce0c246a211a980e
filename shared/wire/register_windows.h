// A switch shows its registers at two ranges of addresses. Adding is the same in both, but a read at
// 38:00:00 - 3f:ff:ff leaves the registers as they are, so that several hosts can read one sum.
#pragma once

#include "shared/wire/address.h"

namespace wiremul {

inline constexpr uint32_t kWindowRegisters = kSlots * kSlotCounters;
inline constexpr uint32_t kKeptRegisterBase = kRegisterBase + kWindowRegisters;

constexpr bool keeps_registers(uint32_t address) { return address - kKeptRegisterBase < kWindowRegisters; }

// At least kWindowRegisters for an address in neither window.
constexpr uint32_t register_at(uint32_t address) {
  return address - (keeps_registers(address) ? kKeptRegisterBase : kRegisterBase);
}

}  // namespace wiremul
