#include "shared/base/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>

#include "shared/base/error.h"

namespace wiremul {

std::shared_ptr<const Mapping> Mapping::of_file(const std::filesystem::path& path) {
  // O_NONBLOCK: opening a FIFO must reach the check below instead of waiting for a writer.
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) {
    throw InputError("cannot open {}: {}; check the path", path.string(), std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) throw InputError("{} is not a regular file; name a file", path.string());
  return std::make_shared<Mapping>(std::move(file), status.st_size, PROT_READ);
}

std::shared_ptr<Mapping> Mapping::of_zeros(size_t size) {
  FileDescriptor file(::memfd_create("wiremul", MFD_CLOEXEC));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(size)) != 0) {
    throw RunError("cannot create {} bytes of shared memory: {}", size, std::strerror(errno));
  }
  return std::make_shared<Mapping>(std::move(file), size, PROT_READ | PROT_WRITE);
}

Mapping::Mapping(FileDescriptor file, size_t size, int protection) : file_(std::move(file)) {
  if (size == 0) return;
  void* start = ::mmap(nullptr, size, protection, MAP_SHARED, file_.get(), 0);
  if (start == MAP_FAILED) throw RunError("cannot map {} bytes: {}", size, std::strerror(errno));
  bytes_ = {static_cast<std::byte*>(start), size};
}

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

}  // namespace wiremul
