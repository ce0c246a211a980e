#include "soft_switch/p4/roce.h"

namespace wiremul::switchml {

enum class Opcode : uint8_t { first = 0x26, middle, last, last_immediate, only, only_immediate };

constexpr uint16_t kDefaultPartition = 0xffff;
constexpr uint32_t kFirstSwitchQueue = 0x80'0000;
constexpr uint32_t kPsnMask = 0xff'ffff;
constexpr uint32_t kIndexMask = 0x7fff;
constexpr uint16_t kFirstReplyPort = 0x8000;
constexpr uint8_t kMigrated = 0x40;
constexpr uint8_t kEcnCapable = 2;
constexpr uint16_t kDoNotFragment = 0x4000;
constexpr size_t kIcrcBytes = 4;

struct BaseTransportHeader {
  Opcode opcode;
  uint8_t flags;
  BigEndian<2> partition;
  uint8_t reserved;
  BigEndian<3> queue;
  uint8_t acknowledge;
  BigEndian<3> psn;
};

struct RdmaHeader {
  BigEndian<8> address;
  BigEndian<4> rkey;
  BigEndian<4> length;
};

struct Immediate {
  uint16_t message;
  Exponents exponents;
};

template <class Header>
std::span<const std::byte> bytes_if(bool present, const Header& header) {
  return std::as_bytes(std::span(&header, present));
}

struct RoceFraming::Write {
  BaseTransportHeader base;
  RdmaHeader rdma;
  Immediate immediate;
  std::span<const std::byte> icrc;

  uint32_t rank() const { return (base.queue - kFirstSwitchQueue) >> 16; }
  uint32_t queue() const { return base.queue & 0xffff; }
  bool starts() const { return base.opcode == Opcode::first || base.opcode >= Opcode::only; }
  bool ends() const { return base.opcode >= Opcode::last; }
  bool has_immediate() const {
    return base.opcode == Opcode::last_immediate || base.opcode == Opcode::only_immediate;
  }
};

RoceFraming::RoceFraming(const SwitchMlConfig& config, SlotPool& slots) : config_(config), slots_(slots) {
  for (const WorkerEntry& worker : config.workers) {
    std::vector<Queue>& queues = queues_.emplace_back();
    for (const int psn : worker.psns) queues.push_back({.reply_psn = static_cast<uint32_t>(psn)});
  }
}

bool RoceFraming::take(const UdpHeaders& headers, Arrival arrival) {
  // The frame may have a trailer, so the UDP length says where the packet ends.
  arrival.rest =
      arrival.rest.first(std::min<size_t>(arrival.rest.size(), headers.udp.length - sizeof headers.udp));
  Write write{};
  if (!arrival.read(write.base) || write.base.opcode < Opcode::first ||
      write.base.opcode > Opcode::only_immediate || write.base.partition != kDefaultPartition ||
      write.rank() >= queues_.size() || write.queue() >= queues_[write.rank()].size() ||
      headers.ip.destination != config_.endpoint.ip ||
      headers.ip.source != config_.workers[write.rank()].endpoint.ip) {
    return false;
  }
  if (write.starts() && !arrival.read(write.rdma)) return true;
  if (write.has_immediate() && !arrival.read(write.immediate)) return true;
  const size_t bytes = arrival.rest.size() - kIcrcBytes;
  if (bytes != kFewEntries * sizeof(uint32_t) && bytes != kManyEntries * sizeof(uint32_t)) return true;
  write.icrc = arrival.rest.subspan(bytes);

  // These frames have no packet id, so they have no place in a strict session.
  const std::optional<uint32_t> index = place(write);
  if (!index || slots_.strict()) return true;
  const Outcome outcome = slots_.add(
      {write.rank(), *index / 2, *index % 2, 0, write.immediate.exponents, arrival.rest.first(bytes)});
  for (RankSet ranks = outcome.receivers; ranks != 0; ranks &= ranks - 1) {
    reply(write, outcome, std::countr_zero(ranks), arrival);
  }
  return true;
}

// Only a message's first packet names its slot. The others follow it, as long as none is missing.
std::optional<uint32_t> RoceFraming::place(const Write& write) {
  Queue& queue = queues_[write.rank()][write.queue()];
  const uint32_t psn = write.base.psn;
  const bool in_order = write.starts() || queue.next_psn == psn;
  queue.next_psn.reset();
  if (!in_order) return std::nullopt;
  if (!write.ends()) queue.next_psn = (psn + 1) & kPsnMask;
  const uint32_t index = write.starts() ? write.rdma.rkey & kIndexMask : queue.next_index;
  queue.next_index = index + 2;
  return index;
}

void RoceFraming::reply(const Write& write, const Outcome& outcome, uint32_t rank, const Arrival& arrival) {
  const WorkerEntry& worker = config_.workers[rank];
  const Opcode ending = write.starts() ? Opcode::only_immediate : Opcode::last_immediate;
  const BaseTransportHeader base{.opcode = write.ends() ? ending : write.base.opcode,
                                 .flags = kMigrated,
                                 .partition = kDefaultPartition,
                                 .queue = worker.qpns[write.queue()],
                                 .psn = queues_[rank][write.queue()].reply_psn++};
  const RdmaHeader rdma{write.rdma.address, worker.rkey, write.rdma.length};
  const Immediate immediate{write.immediate.message, outcome.exponents};
  const auto rdma_bytes = bytes_if(write.starts(), rdma);
  const auto immediate_bytes = bytes_if(write.ends(), immediate);
  UdpHeaders headers = UdpHeaders::between(
      config_.endpoint, kFirstReplyPort + rank, worker.endpoint, kPort,
      sizeof base + rdma_bytes.size() + immediate_bytes.size() + outcome.sums.size() + kIcrcBytes);
  headers.ip.service = kEcnCapable;
  headers.ip.id = 1;
  headers.ip.fragment = kDoNotFragment;
  headers.seal();
  arrival.post(outcome.repeated ? arrival.port : worker.port, headers, base, rdma_bytes, immediate_bytes,
               outcome.sums, write.icrc);
}

}  // namespace wiremul::switchml
