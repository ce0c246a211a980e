#include "planner/part_encoder.h"

#include "planner/encode_tile.h"

namespace wiremul {

PartEncoder::PartEncoder(const Contract& contract, uint32_t lane)
    : regions_(contract),
      walker_(regions_, contract.settings.payloads ? TermFormer::kUnrounded : TermFormer::kRounded) {
  if (contract.settings.payloads) payloads_.emplace(lane);
}

void PartEncoder::start(const Part& part, uint32_t epoch) {
  part_ = part;
  planned_ = {};
  finished_ = false;
  checksum_weights_.draw(epoch, part.outputs);
  walker_.start(part);
}

void PartEncoder::append(std::vector<Descriptor>& frames, size_t enough) {
  while (!finished_ && frames.size() <= enough) {
    std::byte* const* buffers = payloads_ ? payloads_->buffers() : nullptr;
    if (payloads_ && !buffers) break;
    const size_t before = frames.size();
    if (const TermTile* tile = walker_.next()) {
      const uint32_t first = walker_.place_of(*tile);
      planned_.checksum +=
          payloads_ ? pack_tile(*tile, first, checksum_weights_, buffers, frames)
                    : encode_tile(*tile, part_.layout, first, checksum_weights_.whole.data(), frames);
      planned_.frames += frames.size() - before;
    } else {
      const auto* listed = regions_.at<Descriptor>(part_.listed);
      frames.insert(frames.end(), listed, listed + part_.listed_frames);
      planned_.frames += part_.listed_frames;
      if (payloads_) pack_reads(part_.read_registers, buffers, frames);
      finished_ = true;
    }
    if (payloads_) payloads_->use(frames.size() - before);
  }
  if (payloads_) payloads_->flush();
}

}  // namespace wiremul
