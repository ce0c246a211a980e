#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "shared/base/handle.h"

namespace wiremul {

// The right to allocate from a hugetlbfs mount. While it lives, no other run takes the free pages.
struct HugepageClaim {
  std::filesystem::path mount;
  FileDescriptor turn;
};

// First frees the pages that killed runs still hold. Without enough of them, says why in `obstacle`.
std::optional<HugepageClaim> claim_hugepages(size_t megabytes, std::string& obstacle);

// Once every process has mapped them, a run's pages need no names. They are then freed however it ends.
void unlink_hugepages(const std::filesystem::path& mount, const std::string& run);

}  // namespace wiremul
