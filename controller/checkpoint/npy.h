#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "controller/checkpoint/npy_header.h"
#include "shared/base/files.h"
#include "shared/base/mapping.h"

namespace wiremul {

// An array of booleans, integers or floats in a .npy file, read in place. Anything else is an InputError,
// and so is a uint64 that does not fit int64.
class NpyReader {
 public:
  explicit NpyReader(const std::filesystem::path& path);
  // The bytes must outlive the reader. `name` is for messages.
  NpyReader(std::span<const std::byte> file, const std::string& name);

  const std::vector<uint64_t>& shape() const { return header_.shape; }
  uint64_t size() const { return header_.data.size() / header_.element_bytes; }
  bool is_integer() const { return header_.kind != 'f'; }  // Booleans too.
  uint32_t element_bytes() const { return header_.element_bytes; }

  // Elements [first, first + out.size()) in C order, whatever the file's order: row r of a matrix starts at
  // r * columns. A file in Fortran order is read fastest some dozens of rows at a time.
  void read(uint64_t first, std::span<int64_t> out) const;  // Only if is_integer().
  void read(uint64_t first, std::span<double> out) const;

 private:
  NpyReader(std::shared_ptr<const Mapping> mapping, const std::string& name);

  NpyHeader header_;
  std::shared_ptr<const Mapping> mapping_;
};

// Streams an array of int64_t, float or double, in C order, to a file that appears on commit().
template <class T>
class NpyWriter {
 public:
  NpyWriter(const std::filesystem::path& path, const std::vector<uint64_t>& shape);

  void write(std::span<const T> elements);
  // After exactly as many elements as the shape holds.
  void commit();

 private:
  OutputFile file_;
  uint64_t missing_;
};

}  // namespace wiremul
