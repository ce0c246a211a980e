#include "controller/machine/machine.h"

#include <fmt/core.h>
#include <mntent.h>
#include <sys/statfs.h>

#include <algorithm>
#include <fstream>

#include "shared/base/handle.h"
#include "shared/base/process.h"

namespace wiremul {

bool Machine::has(const std::filesystem::path& path) const { return ::access(at(path).c_str(), F_OK) == 0; }

bool Machine::may_write(const std::filesystem::path& path) const {
  return ::access(at(path).c_str(), R_OK | W_OK) == 0;
}

std::string Machine::line(const std::filesystem::path& file, std::string_view label) const {
  std::ifstream lines(at(file));
  for (std::string text; std::getline(lines, text);) {
    if (text.starts_with(label)) return text.erase(0, text.find_first_not_of(" \t", label.size()));
  }
  return "";
}

int64_t Machine::number(const std::filesystem::path& file, int64_t otherwise) const {
  const std::string text = line(file);
  return text.empty() ? otherwise : std::strtoll(text.c_str(), nullptr, 0);
}

std::string Machine::link_name(const std::filesystem::path& link) const {
  std::error_code absent;
  return std::filesystem::read_symlink(at(link), absent).filename();
}

std::vector<std::string> Machine::names_in(const std::filesystem::path& folder) const {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(at(folder), absent))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

bool Machine::has_capability(int number) const {
  return (std::strtoull(line("/proc/self/status", "CapEff:").c_str(), nullptr, 16) >> number & 1) != 0;
}

std::vector<HugepageMount> Machine::hugepage_mounts() const {
  std::vector<HugepageMount> mounts;
  const Handle<FILE, endmntent> table(::setmntent(at("/proc/mounts").c_str(), "r"));
  while (const mntent* entry = table ? ::getmntent(table.get()) : nullptr) {
    struct statfs status {};
    if (std::string_view(entry->mnt_type) != "hugetlbfs" || !may_write(entry->mnt_dir) ||
        ::statfs(at(entry->mnt_dir).c_str(), &status) != 0) {
      continue;
    }
    const auto pool = kHugepageSizes / fmt::format("hugepages-{}kB", status.f_bsize >> 10);
    size_t pages = std::max<int64_t>(number(pool / "free_hugepages") - number(pool / "resv_hugepages"), 0);
    const bool has_quota = status.f_blocks != 0;
    if (has_quota) pages = std::min<size_t>(pages, status.f_bfree);
    mounts.push_back({entry->mnt_dir, pages * status.f_bsize >> 20});
  }
  return mounts;
}

std::string Machine::interface_with(const Mac& mac) const {
  for (const std::string& name : names_in(kInterfaces)) {
    if (Mac::parse(line(kInterfaces / name / "address")) == mac &&
        link_name(kInterfaces / name / "device/subsystem") == "pci") {
      return name;
    }
  }
  return "";
}

std::string Machine::pci_address_of(const NicConfig& nic) const {
  return nic.mac ? link_name(kInterfaces / interface_with(*nic.mac) / "device") : nic.pci;
}

std::string setup_command() {
  return std::filesystem::exists(programs_folder() / "wiremul-setup") ? "wiremul-setup" : "scripts/setup";
}

}  // namespace wiremul
