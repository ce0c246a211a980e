#pragma once

#include <memory>

#include "shared/base/mapping.h"
#include "shared/contract/contract.h"
#include "shared/dpdk/frames.h"

namespace wiremul {

// Copies frames into the contract's capture until it is full.
class Recorder {
 public:
  explicit Recorder(Contract& contract);

  void record(Frames frames) {
    if (records_) copy(frames);
  }

 private:
  void copy(Frames frames);

  Capture& capture_;
  std::unique_ptr<Mapping> records_;
};

}  // namespace wiremul
