#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

#include "shared/base/handle.h"

namespace wiremul {

// Memory backed by a file descriptor, so that a planner process can map the same pages.
class Mapping {
 public:
  // A whole regular file, read-only.
  static std::shared_ptr<const Mapping> of_file(const std::filesystem::path& path);
  // Writable zeros that cost memory only as far as they are touched.
  static std::shared_ptr<Mapping> of_zeros(size_t size);

  Mapping(FileDescriptor file, size_t size, int protection);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::span<const std::byte> bytes() const { return bytes_; }
  std::span<std::byte> bytes() { return bytes_; }
  int descriptor() const { return file_.get(); }

 private:
  FileDescriptor file_;
  std::span<std::byte> bytes_;
};

}  // namespace wiremul
