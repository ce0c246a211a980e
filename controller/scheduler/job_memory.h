#pragma once

#include <memory>
#include <span>
#include <vector>

#include "controller/scheduler/job.h"
#include "shared/contract/contract.h"

namespace wiremul {

// Makes what a job points to reachable for the planners.
class JobMemory {
 public:
  explicit JobMemory(Contract& contract);

  // The start of its region.
  Ref share(const std::shared_ptr<const Mapping>& mapping);

  // Forgets all that was placed. No part may be in a slot.
  void clear() { used_ = 0; }
  Ref place(std::span<const std::byte> bytes);
  // A SharedSum for each, one after another.
  Ref place(std::span<const Sum* const> sums);

 private:
  struct Shared {
    std::weak_ptr<const Mapping> mapping;
    std::span<const std::byte> bytes;
  };

  Ref locate_or_place(const std::byte* data, size_t size);

  Contract& contract_;
  std::vector<Shared> regions_{1};
  std::shared_ptr<Mapping> arena_;
  uint32_t arena_region_;
  size_t used_ = 0;
};

}  // namespace wiremul
