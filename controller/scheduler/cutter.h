#pragma once

#include <deque>
#include <vector>

#include "controller/scheduler/job.h"
#include "shared/contract/contract.h"

namespace wiremul {

// Outputs of a job that share a counter layout, from output `first_output` of sum `sum` on.
struct Piece {
  size_t sum = 0;  // In the cutter's order.
  uint32_t first_output = 0;
  uint64_t outputs = 0;
  ColumnShare columns;
  int failures = 0;
};

// The part of a job that has still to be sent, and how to cut pieces of a given size from it.
class Cutter {
 public:
  struct Entry {
    const Sum* sum;
    size_t first_result;
    CounterLayout layout;
    double terms;  // For each output, like `frames`.
    double frames;
    uint32_t narrowest_share;  // The most shares that its columns can be split into.
    bool by_columns;
  };

  Cutter(const Job& job, EncodingKind encoding, bool counters_are_scarce);

  // Ordered by layout, since a part has only one.
  const std::vector<Entry>& entries() const { return entries_; }
  bool empty() const { return pending_.empty(); }
  uint64_t counters_left() const { return counters_left_; }
  double frames_left() const { return frames_left_; }
  const Piece& next() const { return pending_.front(); }

  // About `frames` frames, on at most `counters` counters. A row is split by columns only if it is much
  // larger.
  Piece cut(double frames, uint32_t counters);
  void put_back(const Piece& piece);

  // Calls visit(entry, first output, outputs) for each sum in the piece, while that returns true.
  template <class Visit>
  void for_each_sum(Piece piece, Visit visit) const {
    for (; piece.outputs != 0; ++piece.sum, piece.first_output = 0) {
      const Entry& entry = entries_[piece.sum];
      const auto outputs =
          static_cast<uint32_t>(std::min<uint64_t>(piece.outputs, entry.sum->outputs - piece.first_output));
      if (!visit(entry, piece.first_output, outputs)) return;
      piece.outputs -= outputs;
    }
  }

 private:
  Piece take_front(uint64_t outputs);
  void account(const Piece& piece, int sign);

  std::vector<Entry> entries_;
  std::deque<Piece> pending_;
  uint64_t counters_left_ = 0;
  double frames_left_ = 0;
};

}  // namespace wiremul
