// The frames of the register encoding; docs/register.md has the whole protocol. They start like every frame
// of ours (frame.h), with the first register as their destination, and go on:
//
//  32  operation
//  33  width      add only: 8 or 64
//  34  shift      add only: register[first + k % width] += term k << shift
//  35  zeros
//  64  payload    add: 512 signed 16-bit terms; read: anything; reply: 128 64-bit registers
//
// A term that needs more than 16 bits travels as digits, in frames with a shift of 0, 16 and 32.
// Payloads are big-endian.
#pragma once

#include "shared/wire/address.h"
#include "shared/wire/frame.h"

namespace wiremul {

enum class RegisterOperation : uint8_t {
  add = 1,
  read = 2,  // Answered by a reply, and clears what it read.
  reply = 3,
};

inline constexpr uint32_t kOperationOffset = 32;
inline constexpr uint32_t kWidthOffset = 33;
inline constexpr uint32_t kShiftOffset = 34;
inline constexpr uint32_t kPayloadOffset = 64;
inline constexpr uint32_t kPayloadTerms = 512;
inline constexpr uint32_t kNarrowRun = 8;
inline constexpr uint32_t kWideRun = 64;
inline constexpr uint32_t kPayloadTermBits = 16;
inline constexpr uint32_t kPayloadRegisters = 128;
inline constexpr uint32_t kRegisterFrameBytes = kPayloadOffset + kPayloadTerms * sizeof(int16_t);

// Within a slot. Register 0 counts its add frames, and outputs start a cache line later.
inline constexpr uint32_t kFrameCountRegister = 0;
inline constexpr uint32_t kFirstOutputRegister = 8;
// A part's last frames may be padded with zeros, which must stay inside the slot.
inline constexpr uint32_t kSlotOutputRegisters = kSlotCounters - kFirstOutputRegister - kWideRun;

inline RegisterOperation operation_of(const std::byte* frame) {
  return load<RegisterOperation>(frame + kOperationOffset);
}

inline void set_operation(std::byte* frame, RegisterOperation operation, uint8_t width = 0,
                          uint8_t shift = 0) {
  store(frame + kOperationOffset, operation);
  store(frame + kWidthOffset, width);
  store(frame + kShiftOffset, shift);
}

}  // namespace wiremul
