#include "shared/base/files.h"

#include <fcntl.h>

#include <array>
#include <cstring>

#include "shared/base/error.h"

namespace wiremul {

std::string read_file(const std::filesystem::path& path, size_t limit) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 1 << 16> block;
  ssize_t length = -1;
  while (file && (length = ::read(file.get(), block.data(), block.size())) > 0) {
    text.append(block.data(), length);
    if (text.size() > limit) throw InputError("{} is over the limit of {} bytes", path.string(), limit);
  }
  if (length < 0) throw InputError("cannot read {}: {}; check the path", path.string(), std::strerror(errno));
  return text;
}

OutputFile::OutputFile(const std::filesystem::path& path, mode_t permissions) {
  const auto existing = std::filesystem::status(path);
  if (std::filesystem::exists(existing) && !std::filesystem::is_regular_file(existing)) {
    file_ = FileDescriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));  // Never replace /dev/null or a pipe.
    path_ = path;
  } else {
    if (std::filesystem::exists(existing)) permissions &= static_cast<mode_t>(existing.permissions());
    path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    draft_ = path_.parent_path() / fmt::format(".{}.{}.part", path_.filename().string(), ::getpid());
    file_ = FileDescriptor(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions));
  }
  if (!file_) {
    throw InputError("cannot write {}: {}; choose another path", path.string(), std::strerror(errno));
  }
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0) throw RunError("cannot write {}: {}", path_.string(), std::strerror(errno));
    bytes = bytes.subspan(written);
  }
}

void OutputFile::commit() {
  if (draft_.empty()) return;
  if (::fsync(file_.get()) != 0 || ::rename(draft_.c_str(), path_.c_str()) != 0) {
    throw RunError("cannot write {}: {}", path_.string(), std::strerror(errno));
  }
  draft_.clear();
}

}  // namespace wiremul
