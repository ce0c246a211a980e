#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "shared/config/config.h"

namespace wiremul {

struct HugepageMount {
  std::filesystem::path folder;
  size_t free_megabytes = 0;
};

// What the kernel shows in /sys, /proc and /dev. It only reads, and what is absent reads as empty.
class Machine {
 public:
  explicit Machine(std::filesystem::path root = "/") : root_(std::move(root)) {}

  bool has(const std::filesystem::path& path) const;
  bool may_write(const std::filesystem::path& path) const;
  // What follows `label` on the first line that starts with it, without the blanks before it.
  std::string line(const std::filesystem::path& file, std::string_view label = "") const;
  int64_t number(const std::filesystem::path& file, int64_t otherwise = 0) const;
  // The last part of a link's target, such as a device's driver.
  std::string link_name(const std::filesystem::path& link) const;
  std::vector<std::string> names_in(const std::filesystem::path& folder) const;

  bool has_capability(int number) const;
  // Those that this user can write to.
  std::vector<HugepageMount> hugepage_mounts() const;
  // The kernel's interface with this MAC on a PCI card, which Mellanox ports keep while DPDK uses them.
  std::string interface_with(const Mac& mac) const;
  // Empty for a virtual port, and for a MAC that only DPDK can see.
  std::string pci_address_of(const NicConfig& nic) const;

 private:
  std::filesystem::path at(const std::filesystem::path& path) const { return root_ / path.relative_path(); }

  std::filesystem::path root_;
};

inline bool is_hardware(const NicConfig& nic) { return nic.mac || !nic.pci.empty(); }

// What reserves hugepages: scripts/setup, or its installed copy.
std::string setup_command();

inline const std::filesystem::path kHugepageSizes = "/sys/kernel/mm/hugepages";
inline const std::filesystem::path kPciDevices = "/sys/bus/pci/devices";
inline const std::filesystem::path kInterfaces = "/sys/class/net";

}  // namespace wiremul
