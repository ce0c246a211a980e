#include "controller/launch/hugepages.h"

#include <fmt/core.h>

#include "controller/machine/machine.h"
#include "shared/dpdk/run_folder.h"

namespace wiremul {
namespace {

template <class Predicate>
void remove_files(const std::filesystem::path& mount, std::string_view prefix, Predicate is_unused) {
  for (const auto& file : std::filesystem::directory_iterator(mount)) {
    if (file.path().filename().string().starts_with(prefix) && is_unused(file.path()))
      ::unlink(file.path().c_str());
  }
}

}  // namespace

std::optional<HugepageClaim> claim_hugepages(size_t megabytes, std::string& obstacle) {
  obstacle = "this user can write to no hugetlbfs mount";
  const Machine machine;
  if (machine.hugepage_mounts().empty()) return std::nullopt;
  // DPDK locks the mount itself, so runs take turns by another folder.
  FileDescriptor turn = lock_path(kHugepageSizes);
  for (const HugepageMount& mount : machine.hugepage_mounts())
    remove_files(mount.folder, kRunPrefix, [](const auto& file) { return !is_locked(file); });
  for (const HugepageMount& mount : machine.hugepage_mounts()) {
    if (mount.free_megabytes >= megabytes) return HugepageClaim{mount.folder, std::move(turn)};
    obstacle = fmt::format("{} MB of hugepages are free and {} MB needed", mount.free_megabytes, megabytes);
  }
  return std::nullopt;
}

void HugepageFiles::unlink() const {
  remove_files(mount_, prefix_, [](const auto&) { return true; });
}

}  // namespace wiremul
