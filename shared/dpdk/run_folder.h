#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "shared/base/handle.h"

namespace wiremul {

// Every run's name starts with this, and so do its files.
inline constexpr std::string_view kRunPrefix = "wiremul";
// The service's units know its run by this name.
inline constexpr std::string_view kServiceRun = "wiremul-service";

std::string unique_run_name();

// Holds a folder for each run. It also tells DPDK to keep its files there.
std::filesystem::path runs_folder();

// Waits for an exclusive lock on a file or folder, which ends with the descriptor.
FileDescriptor lock_path(const std::filesystem::path& path);
bool is_locked(const std::filesystem::path& path);

// A primary process's claim on a run name. It clears away what killed runs left.
class RunFolder {
 public:
  explicit RunFolder(std::string name = unique_run_name());
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  const std::string& name() const { return name_; }
  // Tells workers that they may attach, and with which EAL arguments.
  void invite_workers(const std::vector<std::string>& arguments) const;

 private:
  std::string name_;
  std::filesystem::path path_;
  FileDescriptor lock_;
};

// The EAL arguments of a run whose controller is alive and ready.
std::vector<std::string> read_invitation(const std::string& run);
// Workers attach one at a time: each one's EAL removes the run's unlocked files, and would take one that
// another has created and not yet locked.
FileDescriptor wait_for_turn_to_attach(const std::string& run);

}  // namespace wiremul
