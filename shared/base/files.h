#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "shared/base/handle.h"

namespace wiremul {

// The bytes of a file or pipe. More than `limit` of them is an InputError.
std::string read_file(const std::filesystem::path& path, size_t limit);

// A file that appears at its path, whole, on commit(). Until then whatever is there stays as it is.
// Create it before long work, so that a bad path fails early.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path, mode_t permissions = 0666);
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();
  int descriptor() const { return file_.get(); }

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  FileDescriptor file_;
};

}  // namespace wiremul
