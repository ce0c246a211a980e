// The frames of the register encoding; docs/register.md has the whole protocol. They start like every frame
// of ours (frame.h), with the first register as their destination, and go on:
//
//  32  operation
//  33  width - 1    add only: term k goes to the first register + k % width, a power of two
//  34  zeros
//  64  payload      add: 256 signed 32-bit terms; read: anything; reply: 128 64-bit registers
//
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
inline constexpr uint32_t kPayloadOffset = 64;
inline constexpr uint32_t kPayloadTerms = 256;
inline constexpr uint32_t kPayloadRegisters = 128;
inline constexpr uint32_t kRegisterFrameBytes = kPayloadOffset + kPayloadTerms * sizeof(int32_t);

// Within a slot. Register 0 counts its add frames, and outputs start a cache line later.
inline constexpr uint32_t kFrameCountRegister = 0;
inline constexpr uint32_t kFirstOutputRegister = 8;
// A part's last frames may be padded with zeros, which must stay inside the slot.
inline constexpr uint32_t kSlotOutputRegisters = kSlotCounters - kFirstOutputRegister - kPayloadTerms;

inline RegisterOperation operation_of(const std::byte* frame) {
  return load<RegisterOperation>(frame + kOperationOffset);
}

inline void set_operation(std::byte* frame, RegisterOperation operation, uint32_t width = 1) {
  store(frame + kOperationOffset, operation);
  store(frame + kWidthOffset, static_cast<uint8_t>(width - 1));
}

}  // namespace wiremul
