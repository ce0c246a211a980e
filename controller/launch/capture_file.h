#pragma once

#include <filesystem>
#include <memory>

#include "controller/scheduler/job_memory.h"
#include "shared/base/files.h"

namespace wiremul {

// Asks the stages to record their first frames, and saves those as a pcap file.
class CaptureFile {
 public:
  // Before the workers start.
  CaptureFile(const std::filesystem::path& path, uint64_t frames, Capture& capture, JobMemory& memory);

  // While no frame is in flight.
  void save();

 private:
  OutputFile file_;
  Capture& capture_;
  std::shared_ptr<const Mapping> records_;
};

}  // namespace wiremul
