#include "controller/bench/child.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <map>

#include "shared/base/clock.h"
#include "shared/base/files.h"
#include "shared/base/interrupt.h"
#include "shared/base/mapping.h"

namespace wiremul {
namespace {

// A /proc file's numbers by name, all from one reading: the process may end at any moment.
std::map<std::string, double> fields_of(const std::filesystem::path& file) {
  std::ifstream lines(file);
  std::map<std::string, double> fields;
  for (std::string line; std::getline(lines, line);) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos) fields[line.substr(0, colon)] = std::strtod(&line[colon + 1], nullptr);
  }
  return fields;
}

void sample_memory(pid_t pid, ChildResult& result) {
  auto kilobytes = fields_of(fmt::format("/proc/{}/smaps_rollup", pid));
  const double hugepages = kilobytes["Shared_Hugetlb"] + kilobytes["Private_Hugetlb"];
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    if (fields_of(process.path() / "status")["PPid"] != pid) continue;
    for (const auto& [name, value] : fields_of(process.path() / "smaps_rollup")) kilobytes[name] += value;
  }
  result.memory_megabytes = std::max(result.memory_megabytes, kilobytes["Pss"] / 1024);
  result.unfiled_megabytes =
      std::max(result.unfiled_megabytes, (kilobytes["Pss"] - kilobytes["Pss_File"]) / 1024);
  result.hugepage_megabytes = std::max(result.hugepage_megabytes, hugepages / 1024);
}

std::string text_in(const Mapping& file) {
  return read_file(fmt::format("/proc/self/fd/{}", file.descriptor()), 64 << 20);
}

}  // namespace

std::optional<ChildResult> run_child(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const auto output = Mapping::of_zeros(0);
  const auto complaints = Mapping::of_zeros(0);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, output->descriptor(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, complaints->descriptor(), STDERR_FILENO);
  const auto start = Clock::now();
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;

  ChildResult result;
  const FileDescriptor ended(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  for (pollfd end{ended.get(), POLLIN}; ended && ::poll(&end, 1, 1000) != 1;) {
    if (interrupt_requested) ::kill(pid, SIGTERM);
    sample_memory(pid, result);
  }
  int status = 0;
  ::waitpid(pid, &status, 0);
  result.seconds = seconds_since(start);
  throw_if_interrupted();
  if (status != 0) throw RunError("{} failed: {}", command.front(), text_in(*complaints));
  result.output = text_in(*output);
  return result;
}

}  // namespace wiremul
