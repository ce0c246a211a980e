#include "controller/doctor/doctor.h"

#include <sys/statfs.h>

#include "controller/machine/port_claims.h"
#include "tests/unit/checkpoint/scratch_files.h"

namespace wiremul {
namespace {

using testing::IsEmpty;

// A healthy host with one card, as /sys and /proc would show it. Each test spoils one thing.
class Doctor : public ScratchFiles {
 protected:
  void SetUp() override {
    ScratchFiles::SetUp();
    config_.nics = {{.name = "nic0", .pci = address_, .port = 1}};
    struct statfs status {};
    ASSERT_EQ(::statfs(folder_.c_str(), &status), 0);
    pages_per_megabyte_ = (1 << 20) / status.f_bsize;
    pool_ = fmt::format("sys/kernel/mm/hugepages/hugepages-{}kB/", status.f_bsize >> 10);
    put("dev/hugepages/keep", "");
    put("proc/mounts", "proc /proc proc rw 0 0\nnone /dev/hugepages hugetlbfs rw 0 0\n");
    put_megabytes("free_hugepages", 120);
    put("proc/self/status", "Name:\twiremul\nCapEff:\t0000000000003000\n");
    put("proc/self/limits",
        "Max open files   1024   4096   files\nMax locked memory   unlimited   unlimited   bytes\n");
    put("sys/devices/system/cpu/isolated", "1-3\n");
    put("sys/devices/system/cpu/cpu2/cpufreq/scaling_governor", "performance\n");

    put(card_ + "vendor", "0x15b3\n");
    link(card_ + "driver", "../drivers/mlx4_core");
    put(card_ + "mlx4_port2", "auto (eth)\n");
    put(card_ + "infiniband_verbs/uverbs0", "");
    put("dev/infiniband/uverbs0", "");
    for (const char* module : {"mlx4_en", "mlx4_ib", "ib_uverbs"})
      put(fmt::format("sys/module/{}/refcnt", module), "0\n");
    put("sys/module/mlx4_core/parameters/log_num_mgm_entry_size", "-7\n");
    put(card_ + "net/lab0/dev_port", "0\n");
    put(card_ + "net/lab1/dev_port", "1\n");
    put(card_ + "net/lab1/flags", "0x1003\n");
    put(card_ + "net/lab1/carrier", "1\n");
  }

  void make_it_an_intel_card() {
    put(card_ + "vendor", "0x8086\n");
    link(card_ + "driver", "../drivers/vfio-pci");
    put("sys/kernel/iommu_groups/12/devices/" + address_, "");
    link(card_ + "iommu_group", folder_ / "sys/kernel/iommu_groups/12");
  }

  void put_megabytes(const std::string& kind, int64_t megabytes) {
    put(pool_ + kind, std::to_string(megabytes * pages_per_megabyte_));
  }

  void link(const std::string& name, const std::filesystem::path& target) {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::filesystem::remove(folder_ / name);
    std::filesystem::create_symlink(target, folder_ / name);
  }

  // Each finding that is not `ok`, on one line.
  std::vector<std::string> complaints() const {
    const Machine machine(folder_);
    std::vector<std::string> lines;
    for (const Findings& findings :
         {examine_host(machine, config_, {100, {0, 2, 3}}), examine_nics(machine, config_)}) {
      for (const Finding& one : findings) {
        EXPECT_EQ(one.fix.empty(), one.health == Health::ok) << one.text;
        if (one.health == Health::ok) continue;
        lines.push_back(fmt::format("{} {}: {} | {}", one.health == Health::advice ? "advice" : "problem",
                                    one.check, one.text, one.fix));
      }
    }
    return lines;
  }

  void expect_only(const std::string& start, const std::string& part) const {
    EXPECT_THAT(complaints(), ElementsAre(testing::AllOf(testing::StartsWith(start), HasSubstr(part))));
  }

  // No real card has this address, and no other test claims it.
  const std::string address_ = fmt::format("{:x}:ff:00.0", ::getpid());
  const std::string card_ = "sys/bus/pci/devices/" + address_ + "/";
  std::string pool_;
  int64_t pages_per_megabyte_ = 0;
  Config config_;
};

TEST_F(Doctor, FindsNothingOnHealthyHosts) {
  EXPECT_THAT(complaints(), IsEmpty());
  make_it_an_intel_card();
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Doctor, CountsPromisedHugepagesAsTaken) {
  put_megabytes("resv_hugepages", 30);
  expect_only("advice hugepages: 90 MB are free", "scripts/setup --megabytes 100");
}

TEST_F(Doctor, ProcessesNeedAHugepageMount) {
  put("proc/mounts", "proc /proc proc rw 0 0\n");
  expect_only("advice hugepages", "as threads");
  config_.pipeline.mode = Mode::processes;
  expect_only("problem hugepages", "no hugetlbfs mount");
}

TEST_F(Doctor, LooksOnlyAtTheGovernorsOfTheStages) {
  for (const int cpu : {1, 3})
    put(fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", cpu), "powersave\n");
  expect_only("advice governor: powersave", "--cpu 3 frequency-set");
}

TEST_F(Doctor, NeverAsksToIsolateCpuZero) {
  put("sys/devices/system/cpu/isolated", "\n");
  expect_only("advice isolation", "isolcpus=2,3 ");
}

TEST_F(Doctor, LockedMemoryTakesALimitOrACapability) {
  put("proc/self/limits", "Max locked memory   8388608   unlimited   bytes\n");
  expect_only("problem limits: this user may lock 8 MB", "memlock unlimited");
  put("proc/self/status", "CapEff:\t000001ffffffffff\n");
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Doctor, NamesAMissingCard) {
  config_.nics[0].pci = "ffff:ff:1f.7";
  expect_only("problem driver", "lspci");
}

TEST_F(Doctor, MellanoxKeepsItsKernelDriver) {
  link(card_ + "driver", "../drivers/vfio-pci");
  expect_only("problem driver", "--bind=mlx4_core " + address_);
}

TEST_F(Doctor, NamesMissingModules) {
  std::filesystem::remove_all(folder_ / "sys/module/mlx4_ib");
  expect_only("problem driver", "modprobe -a mlx4_ib");
}

TEST_F(Doctor, MellanoxNeedsCapabilities) {
  put("proc/self/status", "CapEff:\t0000000000001000\n");
  expect_only("problem driver", "CAP_NET_RAW");
}

TEST_F(Doctor, Mlx4NeedsFlowSteering) {
  put("sys/module/mlx4_core/parameters/log_num_mgm_entry_size", "10\n");
  expect_only("problem mlx4", "log_num_mgm_entry_size=-7");
}

TEST_F(Doctor, Mlx4PortsMustBeEthernet) {
  put(card_ + "mlx4_port2", "auto (ib)\n");
  expect_only("problem mlx4", "mlx4_port2");
}

TEST_F(Doctor, TellsAMissingCableFromAnInterfaceThatIsOff) {
  put(card_ + "net/lab1/carrier", "0\n");
  expect_only("problem link", "cable");
  put(card_ + "net/lab1/flags", "0x1002\n");
  expect_only("problem link", "ip link set lab1 up");
}

TEST_F(Doctor, FindsAPortByItsMac) {
  put(card_ + "net/lab1/address", "00:00:5e:00:53:01\n");
  put(card_ + "net/lab1/carrier", "0\n");
  link(card_ + "subsystem", "../../pci");
  link(card_ + "net/lab1/device", "../../../" + address_);
  link("sys/class/net/lab1", folder_ / card_ / "net/lab1");
  config_.nics = {{.name = "nic0", .mac = Mac::parse("00:00:5e:00:53:01")}};
  expect_only("problem link: nic0: lab1 has no carrier", "cable");
}

TEST_F(Doctor, NoticesANarrowSlot) {
  put(card_ + "current_link_width", "4\n");
  put(card_ + "max_link_width", "8\n");
  expect_only("advice link", "4 of its 8");
}

TEST_F(Doctor, OtherCardsNeedVfio) {
  make_it_an_intel_card();
  link(card_ + "driver", "../drivers/i40e");
  expect_only("problem driver", "--bind=vfio-pci " + address_);
}

TEST_F(Doctor, VfioNeedsAnIommuGroupOfItsOwn) {
  make_it_an_intel_card();
  put("sys/kernel/iommu_groups/12/devices/0000:00:17.0", "");
  link("sys/bus/pci/devices/0000:00:17.0/driver", "../drivers/ahci");
  expect_only("problem iommu", "0000:00:17.0");
  std::filesystem::remove(folder_ / card_ / "iommu_group");
  expect_only("problem iommu", "intel_iommu=on");
}

TEST_F(Doctor, AHeldCardIsNamedUntilItIsReleased) {
  const Machine machine(folder_);
  {
    const auto claims = claim_ports(config_, machine);
    expect_only("advice ports", fmt::format("another run of wiremul (pid {})", ::getpid()));
    put(fmt::format("proc/{}/cgroup", ::getpid()), "0::/system.slice/wiremul-controller.service\n");
    EXPECT_THAT([&] { claim_ports(config_, machine); },
                testing::ThrowsMessage<RunError>(HasSubstr("systemctl stop wiremul.target")));
  }
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Doctor, OneRunTakesBothPortsOfACardAndSoftPortsNeedNoClaim) {
  config_.nics.push_back({.name = "nic1", .pci = address_, .port = 0});
  EXPECT_EQ(claim_ports(config_, Machine(folder_)).size(), 1u);
  config_.nics = {{.name = "nic0"}, {.name = "nic1", .vdev = "net_null0"}};
  EXPECT_THAT(claim_ports(config_, Machine(folder_)), IsEmpty());
}

}  // namespace
}  // namespace wiremul
