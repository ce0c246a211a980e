#include "planner/part_walker.h"

#include <algorithm>

namespace wiremul {

void PartWalker::start(const Part& part) {
  outputs_ = part.outputs;
  sum_ = regions_.at<SharedSum>(part.sums);
  block_ = {.first_output = part.first_output, .columns = part.columns};
  outputs_before_block_ = 0;
  next_addend_ = 0;
}

bool PartWalker::start_next_addend() {
  while (outputs_before_block_ < outputs_) {
    block_.outputs = std::min(sum_->outputs - block_.first_output, outputs_ - outputs_before_block_);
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

const TermTile* PartWalker::next() {
  const TermTile* tile = former_.next();
  while (!tile && start_next_addend()) tile = former_.next();
  return tile;
}

}  // namespace wiremul
