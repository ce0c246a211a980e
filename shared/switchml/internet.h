// Ethernet, IPv4 and UDP headers as they lie in a frame. Copy them in and out with load and store.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "shared/wire/frame.h"

namespace wiremul::switchml {

template <size_t size>
struct BigEndian {
  BigEndian() = default;
  BigEndian(uint64_t value) {
    value = __builtin_bswap64(value << (64 - 8 * size));
    std::memcpy(octets.data(), &value, size);
  }
  operator uint64_t() const {
    uint64_t value = 0;
    std::memcpy(&value, octets.data(), size);
    return __builtin_bswap64(value) >> (64 - 8 * size);
  }

  std::array<uint8_t, size> octets;
};

inline constexpr uint16_t kIpv4Type = 0x0800;
inline constexpr uint8_t kIpv4WithoutOptions = 0x45;
inline constexpr uint8_t kUdpProtocol = 17;
inline constexpr uint8_t kTimeToLive = 64;

struct Endpoint {
  Mac mac;
  uint32_t ip = 0;

  bool operator==(const Endpoint&) const = default;
};

struct EthernetHeader {
  BigEndian<6> destination;
  BigEndian<6> source;
  BigEndian<2> type;
};

struct Ipv4Header {
  uint8_t version_and_length;
  uint8_t service;
  BigEndian<2> length;
  BigEndian<2> id;
  BigEndian<2> fragment;
  uint8_t time_to_live;
  uint8_t protocol;
  uint16_t checksum;
  BigEndian<4> source;
  BigEndian<4> destination;
};

struct UdpHeader {
  BigEndian<2> source;
  BigEndian<2> destination;
  BigEndian<2> length;
  BigEndian<2> checksum;
};

// In the byte order of the wire.
inline uint16_t internet_checksum(std::span<const std::byte> bytes) {
  uint64_t sum = bytes.size() % 2 ? std::to_integer<uint8_t>(bytes.back()) : 0;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) sum += load<uint16_t>(&bytes[at]);
  while (sum >> 16) sum = (sum & 0xffff) + (sum >> 16);
  return ~sum;
}

struct IpHeaders {
  EthernetHeader ethernet;
  Ipv4Header ip;

  static IpHeaders between(Endpoint from, Endpoint to, uint8_t protocol, size_t payload_bytes) {
    IpHeaders headers{{to.mac.value, from.mac.value, kIpv4Type},
                      {.version_and_length = kIpv4WithoutOptions,
                       .length = sizeof(Ipv4Header) + payload_bytes,
                       .time_to_live = kTimeToLive,
                       .protocol = protocol,
                       .source = from.ip,
                       .destination = to.ip}};
    headers.seal();
    return headers;
  }

  void seal() {
    ip.checksum = 0;
    ip.checksum = internet_checksum(std::as_bytes(std::span(&ip, 1)));
  }
  bool carries(uint8_t protocol) const {
    constexpr uint16_t kFragmentOffset = 0x1fff;
    return ethernet.type == kIpv4Type && ip.version_and_length == kIpv4WithoutOptions &&
           (ip.fragment & kFragmentOffset) == 0 && ip.protocol == protocol;
  }
  Endpoint sender() const { return {{ethernet.source}, static_cast<uint32_t>(ip.source)}; }
  Endpoint receiver() const { return {{ethernet.destination}, static_cast<uint32_t>(ip.destination)}; }
};

struct UdpHeaders : IpHeaders {
  UdpHeader udp;

  static UdpHeaders between(Endpoint from, uint16_t from_port, Endpoint to, uint16_t to_port,
                            size_t payload_bytes) {
    const size_t length = sizeof(UdpHeader) + payload_bytes;
    return {IpHeaders::between(from, to, kUdpProtocol, length), {from_port, to_port, length, 0}};
  }
};
static_assert(sizeof(UdpHeaders) == 42);

}  // namespace wiremul::switchml
