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

// The names of a run's pages, which go at the latest with this object.
class HugepageFiles {
 public:
  HugepageFiles(std::filesystem::path mount, const std::string& run)
      : mount_(std::move(mount)), prefix_(run + "map_") {}
  HugepageFiles(const HugepageFiles&) = delete;
  HugepageFiles& operator=(const HugepageFiles&) = delete;
  ~HugepageFiles() { unlink(); }

  // Once every process has mapped the pages, they need no names. They are then freed however the run ends.
  void unlink() const;

 private:
  std::filesystem::path mount_;
  std::string prefix_;
};

}  // namespace wiremul
