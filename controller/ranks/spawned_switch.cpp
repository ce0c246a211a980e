#include "controller/ranks/spawned_switch.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <random>

#include "shared/base/error.h"
#include "shared/base/mapping.h"
#include "shared/base/process.h"

namespace wiremul {
namespace {

constexpr int kMostSpawnedPorts = 32;

std::string switch_toml(const MemifCables& cables, int ranks, const Faults& faults) {
  std::string text = fmt::format(
      "[soft_switch]\nprofile = 'p4'\ndrop = {}\nduplicate = {}\nreorder = {}\ndelay = {}\nforeign = {}\n"
      "delay_ms = {}\nseed = {}\n",
      faults.drop, faults.duplicate, faults.reorder, faults.delay, faults.foreign, faults.delay_ms,
      faults.seed);
  if (faults.drop_frame) text += fmt::format("drop_frame = {}\n", *faults.drop_frame);
  if (faults.link_down_after) text += fmt::format("link_down_after = {}\n", *faults.link_down_after);
  for (int rank = 0; rank < ranks; ++rank) {
    text += fmt::format("[[port]]\nname = '{}'\nvdev = '{}'\n", SpawnedSwitch::port_of(rank),
                        cables.end_of(rank, "server"));
  }
  return text;
}

}  // namespace

MemifCables MemifCables::random() {
  std::random_device device;
  std::uniform_int_distribution<uint64_t> any;
  return {any(device), any(device)};
}

std::string MemifCables::end_of(int rank, std::string_view role) const {
  return fmt::format("net_memif{0},role={1},socket=wiremul-{2:x}-{0},secret={3:x}", rank, role, name, secret);
}

SpawnedSwitch::SpawnedSwitch(const MemifCables& cables, int ranks, const Faults& faults) {
  if (ranks > kMostSpawnedPorts)
    throw InputError("a soft switch has {} ports; start fewer than {} ranks", kMostSpawnedPorts, ranks);
  if (!faults.port.text().empty())
    throw InputError("with several ranks, faults apply to every rank's port; remove soft_switch.faulty_port");
  const std::string toml = switch_toml(cables, ranks, faults);
  const auto config = Mapping::of_zeros(toml.size());
  std::memcpy(config->bytes().data(), toml.data(), toml.size());
  const std::string config_path = fmt::format("/proc/{}/fd/{}", ::getpid(), config->descriptor());
  const auto program = programs_folder() / "wiremul-switch";

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0 || (pid_ = ::fork()) < 0)
    throw RunError("cannot start {}: {}", program.string(), std::strerror(errno));
  if (pid_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    ::dup2(ends[1], STDOUT_FILENO);
    ::execl(program.c_str(), program.c_str(), "--config", config_path.c_str(), nullptr);
    ::_exit(1);
  }
  ::close(ends[1]);
  const FileDescriptor output(ends[0]);
  char first_letter = 0;
  if (::read(output.get(), &first_letter, 1) != 1)
    throw RunError("{} did not start; build all of wiremul", program.string());
}

SpawnedSwitch::~SpawnedSwitch() {
  // After a failure it stays until this process has named the cause, or other ranks would blame their links.
  if (std::uncaught_exceptions() != 0) return;
  ::kill(pid_, SIGTERM);
  ::waitpid(pid_, nullptr, 0);
}

}  // namespace wiremul
