#include "shared/contract/regions.h"

#include <fmt/core.h>

namespace wiremul {

std::filesystem::path path_of_region(const Contract& contract, uint32_t region) {
  return fmt::format("/proc/{}/fd/{}", contract.settings.controller_pid, contract.regions[region].descriptor);
}

const std::byte* RegionView::address_of(Ref ref) {
  if (ref.region == 0) return nullptr;
  Mapped& mapped = mapped_[ref.region];
  const uint32_t generation = contract_.regions[ref.region].generation;
  if (mapped.generation != generation) {
    mapped = {generation, Mapping::of_file(path_of_region(contract_, ref.region))};
  }
  return mapped.mapping->bytes().data() + ref.offset;
}

}  // namespace wiremul
