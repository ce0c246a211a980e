#include "soft_switch/p4/neighbours.h"

namespace wiremul::switchml {
namespace {

constexpr uint16_t kArpType = 0x0806;
constexpr uint64_t kArpForIpv4OverEthernet = 0x0001'0800'06'04;
constexpr uint16_t kArpRequest = 1;
constexpr uint16_t kArpReply = 2;
constexpr uint8_t kIcmpProtocol = 1;
constexpr uint8_t kEchoRequest = 8;

struct ArpFrame {
  EthernetHeader ethernet;
  BigEndian<6> format;
  BigEndian<2> operation;
  BigEndian<6> sender_mac;
  BigEndian<4> sender_ip;
  BigEndian<6> target_mac;
  BigEndian<4> target_ip;
};

struct IcmpHeader {
  uint8_t type;
  uint8_t code;
  uint16_t checksum;
};

}  // namespace

bool answer_arp(Arrival arrival, Endpoint self) {
  ArpFrame request;
  if (!arrival.read(request) || request.ethernet.type != kArpType ||
      request.format != kArpForIpv4OverEthernet || request.operation != kArpRequest ||
      request.target_ip != self.ip) {
    return false;
  }
  arrival.post(arrival.port, ArpFrame{{request.ethernet.source, self.mac.value, kArpType},
                                      request.format,
                                      kArpReply,
                                      self.mac.value,
                                      self.ip,
                                      request.sender_mac,
                                      request.sender_ip});
  return true;
}

bool answer_ping(Arrival arrival, Endpoint self) {
  IpHeaders headers;
  IcmpHeader icmp;
  if (arrival.rest.size() > kLongestFrame || !arrival.read(headers) || !headers.carries(kIcmpProtocol) ||
      headers.ip.destination != self.ip || !arrival.read(icmp) || icmp.type != kEchoRequest) {
    return false;
  }
  // A length that is too short wraps around, and one that is too long is no better.
  const size_t echoed_bytes = headers.ip.length - sizeof headers.ip - sizeof icmp;
  if (echoed_bytes > arrival.rest.size()) return true;
  const auto echoed = arrival.rest.first(echoed_bytes);
  arrival.post(arrival.port,
               IpHeaders::between(self, headers.sender(), kIcmpProtocol, sizeof icmp + echoed_bytes),
               IcmpHeader{.checksum = internet_checksum(echoed)}, echoed);
  return true;
}

}  // namespace wiremul::switchml
