#include "soft_switch/dataplane/program_ports.h"

#include <rte_ethdev.h>

#include <algorithm>

namespace wiremul {

void ProgramPorts::add_port(uint16_t ethdev, const Faults* faults) {
  Exit& exit = exits_.emplace_back(Exit{ethdev});
  if (!faults) return;
  Faults chances = *faults;
  chances.drop_frame = chances.link_down_after = std::nullopt;
  // Negated, to draw other numbers than any cable into the switch.
  const uint32_t stream = ~(ethdev * kMaxLanes + lane_);
  if (FaultInjector::wanted(chances)) exit.cable = std::make_unique<FaultInjector>(chances, stream, pool_);
}

Frames ProgramPorts::run(std::span<const std::unique_ptr<P4Program>> programs, size_t port, Frames frames) {
  const Tally arrived{frames.size(), bytes_in(frames)};
  for (const auto& program : programs) frames = program->take(port, frames, *this);
  counters_[port].input += {arrived.frames - frames.size(), arrived.bytes - bytes_in(frames)};
  return frames;
}

size_t ProgramPorts::release_held_frames() {
  size_t released = 0;
  for (size_t port = 0; port < exits_.size(); ++port) {
    if (!exits_[port].cable || !exits_[port].cable->holds_frames()) continue;
    const Frames due = exits_[port].cable->pass({});
    released += due.size();
    transmit(port, due);
  }
  return released;
}

bool ProgramPorts::holds_frames() const {
  return std::ranges::any_of(exits_,
                             [](const Exit& exit) { return exit.cable && exit.cable->holds_frames(); });
}

void ProgramPorts::send(size_t port, Frames frames) {
  transmit(port, exits_[port].cable ? exits_[port].cable->pass(frames) : frames);
}

void ProgramPorts::transmit(size_t port, Frames frames) {
  if (frames.empty()) return;
  const uint64_t bytes = bytes_in(frames);
  const uint16_t sent = rte_eth_tx_burst(exits_[port].ethdev, lane_, frames.data(), frames.size());
  counters_[port].output += {sent, bytes - bytes_in(frames.subspan(sent))};
  counters_[port].output_drops += frames.size() - sent;
  free_frames(frames.subspan(sent));
}

}  // namespace wiremul
