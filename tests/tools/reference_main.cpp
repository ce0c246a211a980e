// wiremul-reference: the wiremul command line with the host reference in the network's place. It gives the
// same bits, sends nothing, and counts the frames that it would send. It is for long precision studies.
#include <cstdlib>

#include "controller/cli/command_line.h"
#include "controller/scheduler/host_reference.h"
#include "shared/base/clock.h"
#include "shared/base/error.h"
#include "shared/terms/tiles.h"
#include "shared/wire/frame.h"

namespace wiremul {
namespace {

class ReferenceBackend final : public Backend {
 public:
  explicit ReferenceBackend(EncodingKind encoding)
      : layout_{.encoding = encoding, .digits = rules_of({.encoding = encoding}).most_digits} {
    reference_.observe([this](const TermTile& tile) { count({tile.terms, tile.lines * tile.stride}); });
  }

  void share(const std::shared_ptr<const Mapping>&) override {}
  void run(const Job& job, std::span<int64_t> results) override {
    reference_.run(job, results);
    traffic_.seconds = seconds_since(start_);
  }
  void observe(std::function<void(const AcceptedPart&)>) override {}
  void finish() override {}
  void watch() override {}
  uint64_t free_mbufs() const override { return 0; }
  Traffic traffic() const override { return traffic_; }
  std::string_view mode() const override { return "reference"; }
  int lanes() const override { return 1; }

 private:
  // Terms that travel whole are counted in bulk, in a loop that the compiler vectorises.
  __attribute__((target_clones("avx2", "default"))) void count(std::span<const int32_t> terms) {
    const auto whole = static_cast<int32_t>(rules_of(layout_).whole);
    uint32_t sent = 0;
    uint32_t units = 0;
    uint32_t large = 0;
    for (const int32_t term : terms) {
      const int32_t magnitude = std::abs(term);
      sent += magnitude != 0 ? 1 : 0;
      units += magnitude <= whole ? magnitude : 0;
      large += magnitude > whole ? 1 : 0;
    }
    sent -= large;
    const bool counted = layout_.encoding == EncodingKind::count;
    traffic_.frames += counted ? units : sent;
    traffic_.bytes += counted ? units * kShortestFrame : units + sent * kLengthOfZero;
    if (large == 0) return;

    frames_.clear();
    for (const int32_t term : terms) {
      if (std::abs(term) > whole) encode_term(layout_, 0, term, frames_);
    }
    traffic_.frames += frames_.size();
    for (const Descriptor frame : frames_) traffic_.bytes += frame.length;
  }

  CounterLayout layout_;
  HostReference reference_;
  Traffic traffic_;
  Clock::time_point start_ = Clock::now();
  std::vector<Descriptor> frames_;
};

std::unique_ptr<Backend> start_reference(const Config& config, const NetworkOptions&) {
  if (config.pipeline.encoding == EncodingKind::registers)
    throw InputError("the reference cannot count register frames");
  return std::make_unique<ReferenceBackend>(config.pipeline.encoding);
}

}  // namespace
}  // namespace wiremul

int main(int argc, char** argv) { return wiremul::run_command_line(argc, argv, wiremul::start_reference); }
