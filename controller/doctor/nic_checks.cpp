#include <fmt/format.h>
#include <linux/capability.h>
#include <net/if.h>

#include "controller/doctor/doctor.h"
#include "controller/machine/port_claims.h"

namespace wiremul {
namespace {

constexpr int64_t kMellanox = 0x15b3;
constexpr const char* kCapabilityFix = "run as root, or use the service, whose units have the capability";

class NicExamination {
 public:
  NicExamination(const Machine& machine, const NicConfig& nic, Findings& findings)
      : machine_(machine),
        nic_(nic),
        address_(machine.pci_address_of(nic)),
        device_(kPciDevices / address_),
        driver_(machine.link_name(device_ / "driver")),
        findings_(findings) {}

  void run() {
    if (const auto holder = holder_of(nic_, machine_))
      note("ports", Health::advice, holder->who + " holds it", holder->cure);
    if (!is_hardware(nic_)) {
      check_virtual_port();
    } else if (address_.empty()) {
      note("driver", Health::advice, "no kernel interface has this MAC, so its card is unknown",
           "check the MAC; name a card that is bound to vfio-pci by `pci`");
    } else if (!machine_.has(device_)) {
      note("driver", Health::problem, "there is no PCI device " + address_,
           "find the address with: lspci -D -d ::0200");
    } else if (machine_.number(device_ / "vendor") == kMellanox) {
      check_mellanox();
      check_slot();
    } else {
      check_vfio();
      check_slot();
    }
  }

 private:
  void note(const char* check, Health health, const std::string& text, const std::string& fix = "") {
    findings_.push_back({check, health, fmt::format("{}: {}", nic_.name, text), fix});
  }

  void check_virtual_port() {
    if (nic_.vdev.starts_with("net_tap") && !machine_.has_capability(CAP_NET_ADMIN))
      note("driver", Health::problem, "a tap needs CAP_NET_ADMIN", kCapabilityFix);
    else
      note("driver", Health::ok, "a virtual port needs no driver, IOMMU or link");
  }

  void check_mellanox() {
    if (driver_ != "mlx4_core" && driver_ != "mlx5_core") {
      note("driver", Health::problem,
           bound_to() + ", but DPDK uses a Mellanox card through the kernel's driver",
           fmt::format("sudo dpdk-devbind.py --bind=mlx4_core {} (mlx5_core from ConnectX-4 on)", address_));
      return;
    }
    const bool mlx4 = driver_ == "mlx4_core";
    std::string missing;
    for (const std::string module :
         {mlx4 ? "mlx4_en" : "mlx5_core", mlx4 ? "mlx4_ib" : "mlx5_ib", "ib_uverbs"}) {
      if (!machine_.has("/sys/module/" + module)) missing += " " + module;
    }
    if (!missing.empty())
      note("driver", Health::problem, "modules are not loaded:" + missing, "sudo modprobe -a" + missing);
    else if (!machine_.has_capability(CAP_NET_RAW) || !machine_.has_capability(CAP_NET_ADMIN))
      note("driver", Health::problem, "raw queues need CAP_NET_RAW and CAP_NET_ADMIN", kCapabilityFix);
    else
      note("driver", Health::ok, bound_to());
    for (const std::string& verbs : machine_.names_in(device_ / "infiniband_verbs")) {
      if (machine_.may_write("/dev/infiniband/" + verbs)) continue;
      note("driver", Health::problem, "this user cannot open /dev/infiniband/" + verbs,
           "sudo apt-get install rdma-core, whose udev rules open it");
    }
    note("iommu", Health::ok, "a Mellanox card needs none");
    const int64_t port = nic_.mac
                             ? machine_.number(kInterfaces / machine_.interface_with(*nic_.mac) / "dev_port")
                             : nic_.port.value_or(0);
    if (!mlx4 || check_mlx4_options(port)) check_link(port);
  }

  // Says whether the port is an Ethernet one.
  bool check_mlx4_options(int64_t port) {
    const int64_t steering = machine_.number("/sys/module/mlx4_core/parameters/log_num_mgm_entry_size");
    if (steering < 0) {
      note("mlx4", Health::ok, fmt::format("flow steering is on (log_num_mgm_entry_size={})", steering));
    } else {
      note("mlx4", Health::problem, fmt::format("flow steering is off (log_num_mgm_entry_size={})", steering),
           "echo 'options mlx4_core log_num_mgm_entry_size=-7' | sudo tee /etc/modprobe.d/wiremul.conf && "
           "sudo update-initramfs -u, and reboot");
    }
    const auto mode = device_ / fmt::format("mlx4_port{}", port + 1);
    if (!machine_.has(mode) || machine_.line(mode).find("eth") != std::string::npos) return true;
    note("mlx4", Health::problem, "the port is in InfiniBand mode", "echo eth | sudo tee " + mode.string());
    return false;
  }

  void check_link(int64_t port) {
    for (const std::string& name : machine_.names_in(device_ / "net")) {
      const auto interface = device_ / "net" / name;
      if (machine_.number(interface / "dev_port") != port) continue;
      if ((machine_.number(interface / "flags") & IFF_UP) == 0)
        note("link", Health::problem, name + " is switched off", fmt::format("sudo ip link set {} up", name));
      else if (machine_.number(interface / "carrier") == 0)
        note("link", Health::problem, name + " has no carrier", "check its cable and the switch port");
      else
        note("link", Health::ok,
             fmt::format("{} is up at {} Mbit/s", name, machine_.number(interface / "speed")));
      return;
    }
    note("link", Health::problem, fmt::format("{} has no Ethernet port {}", address_, port),
         "check `port`, which counts from 0");
  }

  void check_vfio() {
    const std::string group = machine_.link_name(device_ / "iommu_group");
    if (driver_ != "vfio-pci") {
      note("driver", Health::problem, bound_to() + ", not to vfio-pci",
           "sudo modprobe vfio-pci && sudo dpdk-devbind.py --bind=vfio-pci " + address_);
    } else if (const std::string node = "/dev/vfio/" + group;
               machine_.has(node) && !machine_.may_write(node)) {
      note("driver", Health::problem, "this user cannot open " + node, "sudo chown $USER " + node);
    } else {
      note("driver", Health::ok, bound_to());
      note("link", Health::ok, "not checked: only DPDK and the switch can see it");
    }
    check_iommu(group);
  }

  void check_iommu(const std::string& group) {
    if (group.empty() || machine_.line(device_ / "iommu_group/name") == "vfio-noiommu") {
      note("iommu", group.empty() ? Health::problem : Health::advice,
           "no IOMMU stands between the card and memory",
           "turn on VT-d or AMD-Vi in the firmware, add intel_iommu=on iommu=pt to the kernel command line, "
           "and reboot");
      return;
    }
    std::string others;
    for (const std::string& member : machine_.names_in(device_ / "iommu_group/devices")) {
      const std::string driver = machine_.link_name(kPciDevices / member / "driver");
      const bool harmless =
          driver.empty() || driver == "vfio-pci" || driver == "pcieport" || driver == "pci-stub";
      if (member != address_ && !harmless) others += " " + member;
    }
    if (others.empty()) {
      note("iommu", Health::ok, "group " + group);
    } else {
      note("iommu", Health::problem,
           fmt::format("the kernel uses other devices of group {}:{}", group, others),
           "move the card to another slot or, if the host can spare them: sudo dpdk-devbind.py "
           "--bind=vfio-pci" +
               others);
    }
  }

  void check_slot() {
    const int64_t width = machine_.number(device_ / "current_link_width");
    const int64_t widest = machine_.number(device_ / "max_link_width");
    if (width >= widest) return;
    note("link", Health::advice, fmt::format("the card has {} of its {} PCIe lanes", width, widest),
         "move it to a wider slot");
  }

  std::string bound_to() const {
    return fmt::format("{} is bound to {}", address_, driver_.empty() ? "no driver" : driver_);
  }

  const Machine& machine_;
  const NicConfig& nic_;
  const std::string address_;
  const std::filesystem::path device_;
  const std::string driver_;
  Findings& findings_;
};

}  // namespace

Findings examine_nics(const Machine& machine, const Config& config) {
  Findings findings;
  for (const NicConfig& nic : config.nics) NicExamination(machine, nic, findings).run();
  return findings;
}

}  // namespace wiremul
