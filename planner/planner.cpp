#include "planner/planner.h"

#include <rte_ring.h>

#include <bit>
#include <utility>

#include "planner/part_encoder.h"
#include "shared/contract/stage.h"
#include "shared/dpdk/objects.h"

namespace wiremul {
namespace {

class Planner final : public Stage {
 public:
  Planner(Contract& contract, uint32_t lane)
      : contract_(contract),
        station_(contract.station(StageKind::planner, lane)),
        tx_bell_(contract.station(StageKind::tx, lane).bell),
        parts_(find_part_ring(lane)),
        descriptors_(find_descriptor_ring(lane)),
        encoder_(contract, lane) {}

  bool poll() override {
    bool worked = false;
    while (rte_ring_free_count(descriptors_) > kChunkFrames && (planning_ || take_part()) && pass_chunk()) {
      worked = true;
      if (!station_.shares_cpu) break;  // The TX worker can start at once.
    }
    if (worked) tx_bell_.ring();
    return worked;
  }

  // A NIC gives buffers back without a word.
  bool waits_unrung() const override { return planning_ && contract_.settings.payloads; }

 private:
  bool take_part() {
    if (rte_ring_sc_dequeue_elem(parts_, &slot_, sizeof slot_) != 0) return false;
    const Slot& slot = contract_.slots[slot_];
    encoder_.start(slot.part, slot.epoch);
    return planning_ = true;
  }

  size_t waiting() const { return frames_.size() - passed_; }

  bool pass_chunk() {
    if (waiting() <= kChunkFrames) {
      frames_.erase(frames_.begin(), frames_.begin() + std::exchange(passed_, 0));
      encoder_.append(frames_, kChunkFrames);
    }
    const ChunkHeader header{.slot = static_cast<uint8_t>(slot_),
                             .last = encoder_.finished() && waiting() <= kChunkFrames,
                             .frames = static_cast<uint16_t>(std::min<size_t>(waiting(), kChunkFrames))};
    if (header.frames == 0 && !header.last) return false;
    if (header.last) contract_.slots[slot_].planned = encoder_.planned();
    auto word = std::bit_cast<uint32_t>(header);
    rte_ring_sp_enqueue_elem(descriptors_, &word, sizeof word);
    rte_ring_sp_enqueue_bulk_elem(descriptors_, frames_.data() + passed_, sizeof word, header.frames,
                                  nullptr);
    passed_ += header.frames;
    count_up(station_.frames, header.frames);
    planning_ = !header.last;
    return true;
  }

  Contract& contract_;
  Station& station_;
  Doorbell& tx_bell_;
  rte_ring* parts_;
  rte_ring* descriptors_;
  PartEncoder encoder_;
  std::vector<Descriptor> frames_;
  size_t passed_ = 0;
  uint32_t slot_ = 0;
  bool planning_ = false;
};

}  // namespace

void run_planner(Contract& contract, uint32_t lane) {
  Planner planner(contract, lane);
  run_stage(planner, contract, contract.station(StageKind::planner, lane));
}

}  // namespace wiremul
