#pragma once

#include <cstdint>
#include <vector>

#include "soft_switch/dataplane/dataplane.h"

namespace wiremul {

using Octets = std::vector<uint8_t>;

struct HandMadeFrame {
  uint64_t destination = 0x02'00'00'00'00'01;
  uint64_t source = 0x02'00'00'00'ff'00;
  uint16_t vlan = 10;  // Zero for no tag.
  size_t length = 100;

  Octets octets() const;
};

// A switch named sw with the ports p0 to p3. All are trunks, and the first three are in the VLAN blue, 10.
class TestBed {
 public:
  static constexpr size_t kPorts = 4;

  explicit TestBed(const SoftSwitchConfig& behaviour = {});
  TestBed(const TestBed&) = delete;
  TestBed& operator=(const TestBed&) = delete;
  ~TestBed();

  // Installs `config`.
  void commit() { plane.install(config); }
  // Commits `terms` as the VLAN's filter, f.
  void filter(std::vector<FilterTerm> terms);
  // Sends frames into a port, and says how many then left each port. `out` holds them.
  std::vector<size_t> send(size_t port, const std::vector<HandMadeFrame>& frames);
  Tally counter(const std::string& name) const { return plane.counters().at("f").at(name); }

  SwitchConfig config;
  Dataplane plane;
  std::vector<std::vector<Octets>> out;
};

}  // namespace wiremul
