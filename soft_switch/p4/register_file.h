#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "shared/base/mapping.h"
#include "shared/wire/address.h"

namespace wiremul {

// All that the programs of one switch can add into. It starts as zeros, and costs memory only as far
// as it is touched. It has no lock: lanes must keep to different registers.
class RegisterFile {
 public:
  static constexpr size_t kSums = size_t{kSlots} * kSlotCounters;
  static constexpr size_t kSwitchMlEntries = size_t{8192} * 2 * 256;  // Slots, sets, entries.

  // The register encoding's.
  std::span<uint64_t, kSums> sums() { return layout().sums; }
  std::span<uint32_t, kSwitchMlEntries> switchml_entries() { return layout().switchml_entries; }

 private:
  struct Layout {
    uint64_t sums[kSums];
    uint32_t switchml_entries[kSwitchMlEntries];
  };

  Layout& layout() { return *reinterpret_cast<Layout*>(memory_->bytes().data()); }

  std::shared_ptr<Mapping> memory_ = Mapping::of_zeros(sizeof(Layout));
};

}  // namespace wiremul
