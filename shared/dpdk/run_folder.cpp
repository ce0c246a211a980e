#include "shared/dpdk/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <random>

#include "shared/base/error.h"

namespace wiremul {
namespace {

constexpr const char* kOwnerFile = "owner";
constexpr const char* kInvitationFile = "invitation";

void make_private_folder(const std::filesystem::path& path) {
  struct stat status {};
  if ((::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) || ::lstat(path.c_str(), &status) != 0) {
    throw RunError("cannot create {}: {}; set RUNTIME_DIRECTORY to a folder of yours", path.string(),
                   std::strerror(errno));
  }
  if (status.st_uid != ::geteuid()) {
    throw RunError("{} belongs to another user; set RUNTIME_DIRECTORY to a folder of yours", path.string());
  }
}

bool refuses_lock(const std::filesystem::path& path, int kind) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? ::flock(file.get(), kind | LOCK_NB) != 0 : errno != ENOENT;
}

// A shared lock, so that workers who ask at the same moment do not take each other for the controller.
bool has_owner(const std::filesystem::path& folder) { return refuses_lock(folder / kOwnerFile, LOCK_SH); }

}  // namespace

std::filesystem::path runs_folder() {
  if (std::getenv("RUNTIME_DIRECTORY") == nullptr) {
    // DPDK's own choice for other users, /tmp/dpdk, would serve only the first of them.
    const std::string base = ::geteuid() == 0 ? "/var/run" : fmt::format("/tmp/wiremul-{}", ::geteuid());
    make_private_folder(base);
    ::setenv("RUNTIME_DIRECTORY", base.c_str(), 1);
  }
  auto folder = std::filesystem::path(std::getenv("RUNTIME_DIRECTORY")) / "dpdk";
  make_private_folder(folder);
  return folder;
}

FileDescriptor lock_path(const std::filesystem::path& path) {
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || ::flock(file.get(), LOCK_EX) != 0) {
    throw RunError("cannot lock {}: {}", path.string(), std::strerror(errno));
  }
  return file;
}

bool is_locked(const std::filesystem::path& path) { return refuses_lock(path, LOCK_EX); }

std::string unique_run_name() {
  return fmt::format("{}-{}-{:04x}", kRunPrefix, ::getpid(), std::random_device{}() & 0xffff);
}

RunFolder::RunFolder(std::string name) : name_(std::move(name)) {
  const auto runs = runs_folder();
  const FileDescriptor turn = lock_path(runs);
  for (const auto& run : std::filesystem::directory_iterator(runs)) {
    if (run.path().filename().string().starts_with(kRunPrefix) && !has_owner(run.path())) {
      std::error_code already_gone;
      std::filesystem::remove_all(run.path(), already_gone);
    }
  }
  path_ = runs / name_;
  if (is_locked(path_ / kOwnerFile)) throw RunError("a run named {} is under way; stop it first", name_);
  make_private_folder(path_);
  std::ofstream(path_ / kOwnerFile) << ::getpid() << '\n';
  lock_ = lock_path(path_ / kOwnerFile);
}

RunFolder::~RunFolder() {
  std::error_code left_for_the_next_run;
  std::filesystem::remove_all(path_, left_for_the_next_run);
}

void RunFolder::invite_workers(const std::vector<std::string>& arguments) const {
  const auto draft = path_ / "draft";
  std::ofstream file(draft);
  for (const std::string& argument : arguments) file << argument << '\n';
  file.close();
  std::filesystem::rename(draft, path_ / kInvitationFile);
}

std::vector<std::string> read_invitation(const std::string& run) {
  const auto folder = runs_folder() / run;
  std::ifstream file(folder / kInvitationFile);
  if (!file || !has_owner(folder)) {
    throw RunError("no controller is ready with a run named {}; start it first, as the same user", run);
  }
  std::vector<std::string> arguments;
  for (std::string line; std::getline(file, line);) arguments.push_back(line);
  return arguments;
}

FileDescriptor wait_for_turn_to_attach(const std::string& run) {
  return lock_path(runs_folder() / run / kInvitationFile);
}

}  // namespace wiremul
