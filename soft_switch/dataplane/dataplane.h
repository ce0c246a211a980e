#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "shared/config/config.h"
#include "soft_switch/dataplane/forwarding_plane.h"

struct rte_mempool;

namespace wiremul {

class P4Program;
class Recorder;
class RegisterFile;
struct Tables;

struct CabledPort {
  std::string name;
  uint16_t ethdev;
  bool faces_host;  // Captures happen here, and so do faults unless they name a port.
};

// One switch. Lane k polls queue k of every port, and sends on queue k.
class Dataplane final : public ForwardingPlane {
 public:
  Dataplane(const std::string& name, std::vector<CabledPort> ports, uint32_t lanes,
            const SoftSwitchConfig& config, rte_mempool* copies);
  ~Dataplane() override;

  // These two are for the p4 profile. Load programs before the first poll; they see frames in that order.
  RegisterFile& registers() { return *registers_; }
  void load(std::unique_ptr<P4Program> program);

  // Forwards one burst from each port, and says how many frames came in.
  size_t poll(uint32_t lane, uint32_t burst, Recorder* recorder);
  bool holds_frames(uint32_t lane) const;

  void install(const SwitchConfig& config) override;
  SwitchCounters counters() const override;
  void clear_counters(std::string_view filter) override;
  std::vector<PortStatus> ports() const override;

 private:
  struct LaneState;

  std::vector<CabledPort> ports_;
  int tcam_terms_taken_;
  std::shared_ptr<const Tables> tables_;
  std::atomic<uint32_t> shut_ports_{0};
  std::unique_ptr<RegisterFile> registers_;
  std::vector<std::unique_ptr<P4Program>> programs_;
  std::vector<std::unique_ptr<LaneState>> lanes_;
};

}  // namespace wiremul
