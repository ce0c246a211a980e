#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwloc.h>
#include <linux/capability.h>

#include <algorithm>

#include "controller/doctor/doctor.h"
#include "shared/base/handle.h"

namespace wiremul {
namespace {

const std::filesystem::path kCpuFolder = "/sys/devices/system/cpu";

bool has_hardware(const Config& config) { return std::ranges::any_of(config.nics, is_hardware); }

Finding check_hugepages(const Machine& machine, const Config& config, size_t needed) {
  const std::vector<HugepageMount> mounts = machine.hugepage_mounts();
  const auto best = std::ranges::max_element(mounts, {}, &HugepageMount::free_megabytes);
  const std::string state = mounts.empty() ? "this user can write to no hugetlbfs mount"
                                           : fmt::format("{} MB are free in {}, and a run needs {} MB",
                                                         best->free_megabytes, best->folder.string(), needed);
  if (!mounts.empty() && best->free_megabytes >= needed) return {"hugepages", Health::ok, state};
  const std::string fix = fmt::format("sudo {} --megabytes {}", setup_command(), needed);
  if (config.pipeline.mode == Mode::processes) return {"hugepages", Health::problem, state, fix};
  return {"hugepages", Health::advice, state + "; the stages will run as threads", fix};
}

Finding check_governor(const Machine& machine, const std::set<int>& cpus) {
  std::vector<int> slow;
  std::set<std::string> governors;
  bool scales = false;
  for (const int cpu : cpus) {
    const std::string governor =
        machine.line(kCpuFolder / fmt::format("cpu{}/cpufreq/scaling_governor", cpu));
    scales |= !governor.empty();
    if (governor.empty() || governor == "performance") continue;
    slow.push_back(cpu);
    governors.insert(governor);
  }
  if (slow.empty())
    return {"governor", Health::ok, scales ? "performance" : "the kernel does not scale these CPUs"};
  return {"governor", Health::advice,
          fmt::format("{} on CPU {} slows the first frames after a pause", fmt::join(governors, " and "),
                      fmt::join(slow, ",")),
          fmt::format("sudo cpupower --cpu {} frequency-set --governor performance", fmt::join(slow, ","))};
}

Finding check_isolation(const Machine& machine, const Config& config, const std::set<int>& cpus) {
  const Handle<hwloc_bitmap_s, hwloc_bitmap_free> isolated(hwloc_bitmap_alloc());
  hwloc_bitmap_list_sscanf(isolated.get(), machine.line(kCpuFolder / "isolated").c_str());
  std::vector<int> shared;
  // CPU 0 has to stay with the kernel.
  std::ranges::copy_if(cpus, std::back_inserter(shared),
                       [&](int cpu) { return cpu != 0 && hwloc_bitmap_isset(isolated.get(), cpu) == 0; });
  if (shared.empty()) return {"isolation", Health::ok, "no further CPU of the stages can be isolated"};
  const std::string state = fmt::format("other programs may run on CPU {}", fmt::join(shared, ","));
  if (!has_hardware(config)) return {"isolation", Health::ok, state + ", which matters little without a NIC"};
  return {"isolation", Health::advice, state + ", and stall a stage",
          fmt::format("add isolcpus={0} nohz_full={0} to the kernel command line, and reboot",
                      fmt::join(shared, ","))};
}

Finding check_limits(const Machine& machine, const Config& config, size_t needed) {
  if (!has_hardware(config)) return {"limits", Health::ok, "without a NIC, no memory has to be locked"};
  const std::string limit = machine.line("/proc/self/limits", "Max locked memory");
  const size_t megabytes = std::strtoull(limit.c_str(), nullptr, 10) >> 20;
  if (limit.starts_with("unlimited") || megabytes >= needed || machine.has_capability(CAP_IPC_LOCK))
    return {"limits", Health::ok, fmt::format("the NIC can lock its {} MB", needed)};
  return {
      "limits", Health::problem,
      fmt::format("this user may lock {} MB, and the NIC needs {} MB", megabytes, needed),
      "echo \"$USER - memlock unlimited\" | sudo tee /etc/security/limits.d/wiremul.conf, and log in again"};
}

}  // namespace

Findings examine_host(const Machine& machine, const Config& config, const HostNeeds& demand) {
  return {check_hugepages(machine, config, demand.megabytes), check_governor(machine, demand.cpus),
          check_isolation(machine, config, demand.cpus), check_limits(machine, config, demand.megabytes)};
}

}  // namespace wiremul
