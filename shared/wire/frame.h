// The frames that carry terms. All that follows the header is zeros.
//
//   0  destination  the counter (address.h)
//   6  source       the sending port
//  12  802.1Q tag   the route's VLAN
//  16  EtherType    0x88b5, for local experiments
//  18  lane         of the sender
//  19  probe        1 in probes and fences, 0 in frames that do the work
//  20  epoch        of the part; a frame from any other epoch is not tallied
//  24  sequence     frames that the lane has sent, this one included; it returns credits
//
// Epoch and sequence are little-endian. A switch may deliver a frame without its tag.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "shared/wire/mac.h"

namespace wiremul {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint16_t kEtherType = 0x88b5;
inline constexpr uint16_t kVlanType = 0x8100;
inline constexpr uint32_t kTypeOffset = 12;
inline constexpr uint32_t kTagBytes = 4;
inline constexpr uint32_t kFcsBytes = 4;
inline constexpr uint32_t kWireOverhead = 24;  // FCS, preamble and gap.
inline constexpr uint32_t kShortestFrame = 60;
inline constexpr uint32_t kLongestFrame = 1514;

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

// It reads eight bytes.
inline Mac load_mac(const std::byte* from) { return {__builtin_bswap64(load<uint64_t>(from)) >> 16}; }
inline bool is_tagged(const std::byte* frame) {
  return load<uint16_t>(frame + kTypeOffset) == __builtin_bswap16(kVlanType);
}
inline uint16_t vlan_of(const std::byte* frame) {
  return __builtin_bswap16(load<uint16_t>(frame + kTypeOffset + 2)) & 0xfff;
}

// Bytes 16 to 23.
struct Stamp {
  uint16_t type = __builtin_bswap16(kEtherType);
  uint8_t lane = 0;
  uint8_t probe = 0;
  uint32_t epoch = 0;
};
static_assert(sizeof(Stamp) == 8);

inline uint32_t stamp_offset(const std::byte* frame) {
  return kTypeOffset + (is_tagged(frame) ? kTagBytes : 0);
}
inline Stamp stamp_of(const std::byte* frame) {
  return std::bit_cast<Stamp>(load<uint64_t>(frame + stamp_offset(frame)));
}
inline uint64_t sequence_of(const std::byte* frame) {
  return load<uint64_t>(frame + stamp_offset(frame) + sizeof(Stamp));
}
inline bool does_work(const std::byte* frame) {
  const Stamp stamp = stamp_of(frame);
  return stamp.type == Stamp{}.type && !stamp.probe;
}

// Writes the headers of one part's frames, as four words that differ only in counter and sequence.
class FrameWriter {
 public:
  FrameWriter(Mac first_destination, Mac source, uint16_t vlan, Stamp stamp)
      : first_word_(first_destination.value << 16 | source.value >> 32),
        second_word_(__builtin_bswap64(source.value << 32 | uint64_t{kVlanType} << 16 | vlan)),
        stamp_(std::bit_cast<uint64_t>(stamp)) {}

  void write(std::byte* frame, uint16_t counter, uint64_t sequence) const {
    store(frame, __builtin_bswap64(first_word_ + (uint64_t{counter} << 16)));
    store(frame + 8, second_word_);
    store(frame + 16, stamp_);
    store(frame + 24, sequence);
  }

 private:
  uint64_t first_word_;
  uint64_t second_word_;
  uint64_t stamp_;
};

}  // namespace wiremul
