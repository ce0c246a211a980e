#include "controller/scheduler/job_memory.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "shared/base/error.h"
#include "shared/contract/regions.h"

namespace wiremul {
namespace {

constexpr size_t kArenaBytes = size_t{4} << 30;  // Address space: only what a job uses takes memory.
constexpr size_t kArenaAlignment = 32;

}  // namespace

JobMemory::JobMemory(Contract& contract)
    : contract_(contract), arena_(Mapping::of_zeros(kArenaBytes)), arena_region_(share(arena_).region) {}

Ref JobMemory::share(const std::shared_ptr<const Mapping>& mapping) {
  const auto holding = [this](const std::shared_ptr<const Mapping>& wanted) {
    const auto holds = [&](const Shared& region) { return region.mapping.lock() == wanted; };
    return static_cast<uint32_t>(std::find_if(regions_.begin() + 1, regions_.end(), holds) -
                                 regions_.begin());
  };
  if (const uint32_t known = holding(mapping); known < regions_.size()) return {known};
  const uint32_t region = holding(nullptr);
  if (region == kMaxRegions)
    throw InputError("a model may have at most {} files; merge them", kMaxRegions - 8);
  regions_.resize(std::max<size_t>(regions_.size(), region + 1));
  regions_[region] = {mapping, mapping->bytes()};
  contract_.regions[region] = {contract_.regions[region].generation + 1, mapping->descriptor()};
  return {region};
}

Ref JobMemory::place(std::span<const std::byte> bytes) {
  if (bytes.empty()) return {};
  if (bytes.size() > kArenaBytes - used_) {
    throw InputError("one job's inputs are over the limit of {} GB; use a shorter context",
                     kArenaBytes >> 30);
  }
  const Ref ref{arena_region_, used_};
  std::memcpy(arena_->bytes().data() + used_, bytes.data(), bytes.size());
  used_ += (bytes.size() + kArenaAlignment - 1) / kArenaAlignment * kArenaAlignment;
  return ref;
}

Ref JobMemory::locate_or_place(const std::byte* data, size_t size) {
  if (data == nullptr) return {};
  for (uint32_t region = 1; region < regions_.size(); ++region) {
    const auto& [mapping, bytes] = regions_[region];
    const size_t offset = reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(bytes.data());
    if (offset < bytes.size() && !mapping.expired()) return {region, offset};
  }
  return place({data, size});
}

Ref JobMemory::place(std::span<const Sum* const> sums) {
  std::vector<SharedSum> shared;
  shared.reserve(sums.size());
  std::vector<BasicAddend<Ref>> addends;
  for (const Sum* sum : sums) {
    addends.clear();
    for (const Addend& addend : sum->addends) {
      addends.push_back(with_addresses<Ref>(addend, std::bind_front(&JobMemory::locate_or_place, this)));
    }
    shared.push_back({place(std::as_bytes(std::span(addends))), static_cast<uint32_t>(addends.size()),
                      sum->outputs, place(std::as_bytes(sum->rows))});
  }
  return place(std::as_bytes(std::span(shared)));
}

}  // namespace wiremul
