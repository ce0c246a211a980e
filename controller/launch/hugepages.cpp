#include "controller/launch/hugepages.h"

#include <fmt/core.h>
#include <mntent.h>
#include <sys/statfs.h>

#include <fstream>
#include <vector>

#include "shared/dpdk/run_folder.h"

namespace wiremul {
namespace {

const std::filesystem::path kHugepageSizes = "/sys/kernel/mm/hugepages";

std::vector<std::filesystem::path> writable_mounts() {
  std::vector<std::filesystem::path> mounts;
  const Handle<FILE, endmntent> table(::setmntent("/proc/mounts", "r"));
  while (const mntent* entry = table ? ::getmntent(table.get()) : nullptr) {
    if (std::string_view(entry->mnt_type) == "hugetlbfs" && ::access(entry->mnt_dir, R_OK | W_OK) == 0) {
      mounts.emplace_back(entry->mnt_dir);
    }
  }
  return mounts;
}

size_t free_megabytes(const std::filesystem::path& mount) {
  struct statfs status {};
  if (::statfs(mount.c_str(), &status) != 0) return 0;
  const auto pages = [&](const char* kind) {
    size_t count = 0;
    std::ifstream(kHugepageSizes / fmt::format("hugepages-{}kB", status.f_bsize >> 10) / kind) >> count;
    return count;
  };
  const size_t in_system = pages("free_hugepages") - pages("resv_hugepages");
  const bool has_quota = status.f_blocks != 0;
  return (has_quota ? std::min<size_t>(in_system, status.f_bfree) : in_system) * status.f_bsize >> 20;
}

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
  for (const auto& mount : writable_mounts()) {
    // DPDK locks the mount itself, so runs take turns by another folder.
    HugepageClaim claim{mount, lock_path(kHugepageSizes)};
    remove_files(mount, kRunPrefix, [](const auto& file) { return !is_locked(file); });
    const size_t available = free_megabytes(mount);
    if (available >= megabytes) return claim;
    obstacle = fmt::format("{} MB of hugepages are free and {} MB needed", available, megabytes);
  }
  return std::nullopt;
}

void unlink_hugepages(const std::filesystem::path& mount, const std::string& run) {
  remove_files(mount, run + "map_", [](const auto&) { return true; });
}

}  // namespace wiremul
