#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wiremul {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  char kind = 'f';  // numpy's letter: b, i, u or f.
  uint32_t element_bytes = 4;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<uint64_t> shape;
  std::span<const std::byte> data;  // Exactly as long as the shape says.
};

NpyHeader parse_npy_header(std::span<const std::byte> file, const std::string& name);
// Where the first ends, of several .npy files in a row.
size_t first_npy_length(std::span<const std::byte> files, const std::string& name);
// For a little-endian array in C order.
std::string format_npy_header(char kind, size_t element_bytes, const std::vector<uint64_t>& shape);

}  // namespace wiremul
