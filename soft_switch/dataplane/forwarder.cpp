#include "soft_switch/dataplane/forwarder.h"

#include <rte_ethdev.h>

#include <bit>
#include <utility>

#include "shared/wire/frame.h"

namespace wiremul {
namespace {

constexpr double kLinkNsPerByte = 8 / 40.0;
constexpr uint32_t kSourceOffset = 6;
constexpr uint64_t kSourceBitsOfFirstWord = 0xffff;

// As a port sends it: with or without a tag, and padded to the shortest frame.
bool retag(rte_mbuf* frame, bool tagged, uint16_t vlan) {
  const std::byte* before = bytes_of(frame);
  if (tagged ? !rte_pktmbuf_prepend(frame, kTagBytes) : !rte_pktmbuf_adj(frame, kTagBytes)) return false;
  std::memmove(bytes_of(frame), before, kTypeOffset);
  if (tagged) store(bytes_of(frame) + kTypeOffset, __builtin_bswap32(uint32_t{kVlanType} << 16 | vlan));
  const uint32_t padding = kShortestFrame - std::min(frame->pkt_len, kShortestFrame);
  char* tail = rte_pktmbuf_append(frame, padding);
  if (tail) std::memset(tail, 0, padding);
  return tail != nullptr;
}

}  // namespace

uint64_t bytes_in(Frames frames) {
  uint64_t bytes = 0;
  for (const rte_mbuf* frame : frames) bytes += frame->pkt_len + kFcsBytes;
  return bytes;
}

Forwarder::Forwarder(std::vector<uint16_t> ethdevs, uint16_t queue, uint32_t lanes, rte_mempool* copies,
                     std::atomic<uint32_t>& shut_ports)
    : port_counters(ethdevs.size()),
      ethdevs_(std::move(ethdevs)),
      queue_(queue),
      lanes_(lanes),
      copies_(copies),
      shut_ports_(shut_ports),
      storm_budgets_(ethdevs_.size(), Pacer(std::chrono::milliseconds(1))) {}

void Forwarder::forward(const Tables& tables, size_t port, Frames frames) {
  while (!frames.empty()) frames = frames.subspan(forward_flow(tables, port, frames));
}

// Takes the first frame and as many after it as share its flow, and says how many they are.
size_t Forwarder::forward_flow(const Tables& tables, size_t port, Frames frames) {
  const PortTable& in = tables.ports[port];
  const std::byte* first = bytes_of(frames.front());
  const bool tagged = is_tagged(first);
  const Flow flow{tables, port, tagged, tagged ? vlan_of(first) : in.access_vlan,
                  in.mtu + (tagged ? kTagBytes : 0)};
  const VlanTable& vlan = tables.vlans[flow.vlan];
  const uint32_t live_ports = tables.enabled_ports & ~shut_ports_.load(std::memory_order_relaxed);
  const uint32_t length = frames.front()->pkt_len;
  if (length > flow.longest || length < kShortestFrame || tagged != in.trunk ||
      !(vlan.members & live_ports & 1u << port)) {
    PortCounters& counters = port_counters[port];
    counters.input += {1, length + kFcsBytes};
    ++(length > flow.longest ? counters.oversized : counters.input_drops);
    rte_pktmbuf_free(frames.front());
    return 1;
  }

  std::array<const ProgrammedFilter*, 2> filter_storage{};
  size_t filter_count = 0;
  uint64_t matched_bits = kSourceBitsOfFirstWord;
  for (const int index : {in.filter, vlan.filter}) {
    if (index == FilterTable::kNone) continue;
    filter_storage[filter_count++] = &tables.filters[index];
    matched_bits |= tables.filters[index].table.destination_mask() << 16;
  }
  const uint64_t key_mask = __builtin_bswap64(matched_bits);
  const Mac source = load_mac(first + kSourceOffset);
  const auto source_word = load<uint16_t>(first + kSourceOffset);
  const auto second_word = load<uint64_t>(first + 8);
  const uint32_t length_span = flow.longest - kShortestFrame;
  const auto is_in_flow = [=](const rte_mbuf* frame) {
    return load<uint64_t>(bytes_of(frame) + 8) == second_word &&
           frame->pkt_len - kShortestFrame <= length_span;
  };

  Batch batch{frames.first(0)};
  size_t taken = 0;
  while (taken < frames.size() && is_in_flow(frames[taken]) &&
         load<uint16_t>(bytes_of(frames[taken]) + kSourceOffset) == source_word) {
    // Frames that differ only in bits that no term looks at get one look-up between them.
    const size_t start = taken;
    const std::byte* leader = bytes_of(frames[start]);
    const auto key = load<uint64_t>(leader);
    uint64_t bytes = 0;
    do {
      prefetch_ahead(frames, taken);
      bytes += frames[taken++]->pkt_len + kFcsBytes;
    } while (taken < frames.size() && ((load<uint64_t>(bytes_of(frames[taken])) ^ key) & key_mask) == 0 &&
             is_in_flow(frames[taken]));

    uint32_t flood = vlan.members & live_ports & ~(1u << port);
    uint32_t mirror = 0;
    for (const ProgrammedFilter* filter : std::span(filter_storage).first(filter_count)) {
      const FilterTable::Action& action = filter->table.match(load_mac(leader), source);
      if (action.counter != FilterTable::kNone) {
        filter_counters[filter->first_counter + action.counter] += {taken - start, bytes};
      }
      if (action.mirror != FilterTable::kNone) mirror |= tables.mirror_outputs[action.mirror] & live_ports;
      if (action.discard) {
        flood = 0;
        break;
      }
    }
    if (flood != batch.flood || mirror != batch.mirror) {
      deliver(flow, std::exchange(batch, {frames.subspan(start, 0), 0, flood, mirror}));
    }
    batch.frames = Frames(batch.frames.data(), frames.data() + taken);
    batch.bytes += bytes;
  }
  deliver(flow, batch);
  return taken;
}

bool Forwarder::passes_storm_control(const Flow& flow, const Batch& batch) {
  const std::optional<StormControl>& control = flow.tables.ports[flow.port].storm_control;
  if (!control) return true;
  const auto now = Clock::now();
  Pacer& budget = storm_budgets_[flow.port];
  if (budget.allows(now)) {
    const uint64_t wire_bytes = batch.bytes + batch.frames.size() * (kWireOverhead - kFcsBytes);
    budget.spend(now, wire_bytes * kLinkNsPerByte * lanes_ * 100 / std::max(control->percent, 1));
    return true;
  }
  if (control->shuts_port_down) shut_ports_ |= 1u << flow.port;
  port_counters[flow.port].input_drops += batch.frames.size();
  return false;
}

void Forwarder::deliver(const Flow& flow, Batch batch) {
  if (batch.frames.empty()) return;
  port_counters[flow.port].input += {batch.frames.size(), batch.bytes};
  if (!passes_storm_control(flow, batch)) batch.flood = 0;
  uint64_t exits = uint64_t{batch.mirror} << kMaxSwitchPorts | batch.flood;
  if (exits == 0) return free_frames(batch.frames);
  while (exits != 0) {
    const size_t port = std::countr_zero(exits) % kMaxSwitchPorts;
    exits &= exits - 1;
    transmit(flow, port, batch.frames, batch.bytes, exits != 0);
  }
}

void Forwarder::transmit(const Flow& flow, size_t port, Frames frames, uint64_t bytes, bool copy) {
  const PortTable& out = flow.tables.ports[port];
  PortCounters& counters = port_counters[port];
  const size_t offered = frames.size();
  if (copy || out.trunk != flow.tagged || out.mtu < flow.tables.ports[flow.port].mtu) {
    // Senders reuse their buffers as they left them, so only a copy may be changed.
    const uint32_t longest = out.mtu + (flow.tagged ? kTagBytes : 0);
    reworked_.clear();
    for (const rte_mbuf* original : frames) {
      rte_mbuf* frame =
          original->pkt_len <= longest ? rte_pktmbuf_copy(original, copies_, 0, UINT32_MAX) : nullptr;
      if (frame && (out.trunk == flow.tagged || retag(frame, out.trunk, flow.vlan))) {
        reworked_.push_back(frame);
      } else {
        rte_pktmbuf_free(frame);
      }
    }
    if (!copy) free_frames(frames);
    frames = reworked_;
    bytes = bytes_in(frames);
  }
  const uint16_t sent = rte_eth_tx_burst(ethdevs_[port], queue_, frames.data(), frames.size());
  counters.output += {sent, bytes - bytes_in(frames.subspan(sent))};
  counters.output_drops += offered - sent;
  free_frames(frames.subspan(sent));
}

}  // namespace wiremul
