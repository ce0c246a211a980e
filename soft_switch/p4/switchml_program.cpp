#include "soft_switch/p4/switchml_program.h"

#include <map>

#include "soft_switch/p4/neighbours.h"
#include "soft_switch/p4/roce.h"
#include "soft_switch/p4/sessions.h"

namespace wiremul::switchml {
namespace {

class SwitchMlProgram final : public P4Program {
 public:
  SwitchMlProgram(SwitchMlConfig config, RegisterFile& registers)
      : config_(std::move(config)),
        slots_(registers, config_.workers.size()),
        sessions_(slots_, config_.workers.size()),
        roce_(config_, slots_) {
    for (const WorkerEntry& worker : config_.workers) ports_.emplace(worker.endpoint.mac, worker.port);
    for (const BridgedHost& host : config_.hosts) ports_.emplace(host.mac, host.port);
  }

  Frames take(size_t port, Frames frames, Egress& egress) override {
    size_t left = 0;
    for (rte_mbuf* frame : frames) {
      const Arrival arrival{port, {bytes_of(frame), frame->data_len}, egress, outbox_};
      if (frame->data_len < sizeof(EthernetHeader) || is_tagged(bytes_of(frame))) {
        frames[left++] = frame;
      } else if (take_udp(arrival) || answer_arp(arrival, config_.endpoint) ||
                 answer_ping(arrival, config_.endpoint)) {
        rte_pktmbuf_free(frame);
      } else {
        bridge(port, frame, egress);
      }
    }
    outbox_.send(egress);
    return frames.first(left);
  }

 private:
  // Neither checksum is checked: SwitchML's own client sends wrong ones.
  bool take_udp(Arrival arrival) {
    UdpHeaders headers;
    if (!arrival.read(headers) || !headers.carries(kUdpProtocol)) return false;
    const uint16_t port = headers.udp.destination;
    if (port == RoceFraming::kPort) return roce_.take(headers, arrival);
    if (headers.receiver() != config_.endpoint) return false;
    const std::optional<uint32_t> rank = rank_of(headers.sender());
    if (port == kSessionPort) {
      answer_session(headers, rank, arrival);
      return true;
    }
    if (!rank || port < kFirstDataPort || port > kLastDataPort) return false;
    aggregate(headers.udp, *rank, arrival);
    return true;
  }

  // A burst is mostly from one worker.
  std::optional<uint32_t> rank_of(Endpoint sender) {
    if (config_.workers[last_rank_].endpoint == sender) return last_rank_;
    const auto worker = std::ranges::find(config_.workers, sender, &WorkerEntry::endpoint);
    if (worker == config_.workers.end()) return std::nullopt;
    return last_rank_ = worker - config_.workers.begin();
  }

  void aggregate(const UdpHeader& udp, uint32_t rank, Arrival& arrival) {
    DataHeader header;
    if (!arrival.read(header)) return;
    const size_t bytes = header.entries() * sizeof(uint32_t);
    if (bytes == 0 || arrival.rest.size() < bytes) return;
    const Outcome outcome = slots_.add(
        {rank, header.slot(), header.set(), header.id, header.exponents, arrival.rest.first(bytes)});
    const auto result = DataHeader::of(header.entries(), header.job, header.id, header.slot(), header.set(),
                                       outcome.exponents);
    for (RankSet ranks = outcome.receivers; ranks != 0; ranks &= ranks - 1) {
      const WorkerEntry& worker = config_.workers[std::countr_zero(ranks)];
      arrival.post(outcome.repeated ? arrival.port : worker.port,
                   UdpHeaders::between(config_.endpoint, udp.destination, worker.endpoint, udp.source,
                                       sizeof result + bytes),
                   result, outcome.sums);
    }
  }

  void answer_session(const UdpHeaders& headers, std::optional<uint32_t> rank, Arrival& arrival) {
    SessionMessage message;
    if (!arrival.read(message)) return;
    if (const std::optional<SessionMessage> answer = sessions_.answer(message, rank)) {
      arrival.post(arrival.port,
                   UdpHeaders::between(config_.endpoint, kSessionPort, headers.sender(), headers.udp.source,
                                       sizeof message),
                   *answer);
    }
  }

  // It learns nothing. A known address goes to its port, even if it came from there.
  void bridge(size_t in_port, rte_mbuf* frame, Egress& egress) {
    const auto known = ports_.find(load_mac(bytes_of(frame)));
    if (known != ports_.end()) return outbox_.forward(known->second, frame);
    for (size_t port = 0; port < egress.port_count(); ++port) {
      if (port == in_port) continue;
      if (rte_mbuf* copy = rte_pktmbuf_copy(frame, egress.pool(), 0, UINT32_MAX)) outbox_.forward(port, copy);
    }
    rte_pktmbuf_free(frame);
  }

  const SwitchMlConfig config_;
  SlotPool slots_;
  Sessions sessions_;
  RoceFraming roce_;
  std::map<Mac, size_t> ports_;
  Outbox outbox_;
  uint32_t last_rank_ = 0;
};

}  // namespace

std::unique_ptr<P4Program> make_switchml_program(const SwitchMlConfig& config, RegisterFile& registers) {
  return std::make_unique<SwitchMlProgram>(config, registers);
}

}  // namespace wiremul::switchml
