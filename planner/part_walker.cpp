#include "planner/part_walker.h"

#include <utility>

#include "planner/encode_tile.h"

namespace wiremul {

void PartWalker::start(const Part& part, uint32_t epoch) {
  part_ = part;
  checksum_ = 0;
  checksum_weights_.resize(part.outputs + kTermPadding);
  for (uint32_t output = 0; output < part.outputs; ++output) checksum_weights_[output] = checksum_weight(epoch, output);
  sum_ = regions_.at<SharedSum>(part.sums);
  block_ = {.first_output = part.first_output, .columns = part.columns};
  outputs_before_block_ = 0;
  next_addend_ = 0;
}

bool PartWalker::start_next_addend() {
  while (outputs_before_block_ < part_.outputs) {
    block_.outputs = std::min(sum_->outputs - block_.first_output, part_.outputs - outputs_before_block_);
    if (next_addend_ < sum_->addend_count) {
      block_.rows = regions_.at<uint32_t>(sum_->rows);
      const auto& shared = regions_.at<BasicAddend<Ref>>(sum_->addends)[next_addend_++];
      const auto locate = [this](Ref ref, size_t) { return regions_.at<std::byte>(ref); };
      former_.start(with_addresses<const std::byte*>(shared, locate), block_);
      return true;
    }
    outputs_before_block_ += block_.outputs;
    block_.first_output = 0;
    next_addend_ = 0;
    ++sum_;
  }
  return false;
}

bool PartWalker::append_next(std::vector<Descriptor>& frames) {
  if (const uint32_t listed_frames = std::exchange(part_.listed_frames, 0)) {
    const auto* listed = regions_.at<Descriptor>(part_.listed);
    frames.insert(frames.end(), listed, listed + listed_frames);
    return true;
  }
  const TermTile* tile = nullptr;
  while ((tile = former_.next()) == nullptr) {
    if (!start_next_addend()) return false;
  }
  const uint32_t first = outputs_before_block_ + tile->first_output - block_.first_output;
  checksum_ += encode_tile(*tile, part_.layout, first, checksum_weights_.data(), frames);
  return true;
}

}  // namespace wiremul
