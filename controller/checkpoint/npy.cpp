#include "controller/checkpoint/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "controller/checkpoint/header_checks.h"
#include "shared/tensor/decode.h"

namespace wiremul {
namespace {

struct StoredBool {
  uint8_t byte;
  operator int() const { return byte != 0; }
};

struct StoredHalf {
  uint16_t bits;
  operator float() const {
    static const std::vector<float> kValues = [] {
      constexpr uint32_t kCount = 1 << 16;
      std::vector<uint16_t> halves(kCount);
      std::iota(halves.begin(), halves.end(), 0);
      std::vector<float> values(kCount);
      const Matrix all{.data = std::as_bytes(std::span(halves)).data(), .type = ElementType::f16};
      decode_tile(all, {0, 1, 0, kCount}, values.data(), 0);
      return values;
    }();
    return kValues[bits];
  }
};

template <class Out>
using Converter = void (*)(const std::byte* from, size_t stride, std::span<Out> out);

template <class Stored, bool reversed, class Out>
void convert_elements(const std::byte* from, size_t stride, std::span<Out> out) {
  for (size_t i = 0; i < out.size(); ++i) {
    std::array<std::byte, sizeof(Stored)> bytes;
    std::memcpy(bytes.data(), from + i * stride, bytes.size());
    if constexpr (reversed) std::ranges::reverse(bytes);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number here.
    out[i] = static_cast<Out>(std::bit_cast<Stored>(bytes));
  }
}

// For whichever of the stored types has the size of the file's elements.
template <class Out, class Stored, class... Others>
Converter<Out> converter_among(const NpyHeader& header) {
  if constexpr (sizeof...(Others) > 0) {
    if (header.element_bytes != sizeof(Stored)) return converter_among<Out, Others...>(header);
  }
  return header.big_endian ? convert_elements<Stored, true, Out> : convert_elements<Stored, false, Out>;
}

template <class Out>
Converter<Out> converter_for(const NpyHeader& header) {
  if (header.kind == 'b') return converter_among<Out, StoredBool>(header);
  if (header.kind == 'i') return converter_among<Out, int8_t, int16_t, int32_t, int64_t>(header);
  if (header.kind == 'u') return converter_among<Out, uint8_t, uint16_t, uint32_t, uint64_t>(header);
  if constexpr (std::is_floating_point_v<Out>) {
    return converter_among<Out, StoredHalf, float, double, long double>(header);
  }
  throw std::logic_error("an array of floats cannot be read as integers");
}

// Where a Fortran-order file has the first element of a row, counting rows over all axes but the last.
uint64_t fortran_row_start(std::span<const uint64_t> shape, uint64_t row) {
  uint64_t start = 0;
  for (size_t axis = shape.size() - 1; axis-- > 0; row /= shape[axis]) {
    start = start * shape[axis] + row % shape[axis];
  }
  return start;
}

template <class Out>
void read_elements(const NpyHeader& header, uint64_t first, std::span<Out> out) {
  const size_t width = header.element_bytes;
  const uint64_t size = header.data.size() / width;
  if (first > size || out.size() > size - first) throw std::out_of_range("read past the end of an array");
  if (out.empty()) return;
  const Converter<Out> convert = converter_for<Out>(header);
  if (!header.fortran_order || header.shape.size() < 2)
    return convert(&header.data[first * width], width, out);

  // Neighbouring rows share cache lines, so they are read together in small squares.
  constexpr uint64_t kSide = 32;
  const uint64_t columns = header.shape.back();
  const uint64_t rows = size / columns;
  const uint64_t end = first + out.size();
  for (uint64_t top = first / columns; top * columns < end; top += kSide) {
    const uint64_t height = std::min(kSide, (end - 1) / columns + 1 - top);
    std::array<uint64_t, kSide> starts;
    for (uint64_t k = 0; k < height; ++k) starts[k] = fortran_row_start(header.shape, top + k);
    const uint64_t step = height == 1 ? columns : kSide;
    for (uint64_t left = 0; left < columns; left += step) {
      for (uint64_t k = 0; k < height; ++k) {
        const uint64_t row = (top + k) * columns;
        const uint64_t from = std::max(first, row + left);
        const uint64_t to = std::min(end, row + std::min(columns, left + step));
        if (from >= to) continue;
        convert(&header.data[(starts[k] + (from - row) * rows) * width], rows * width,
                out.subspan(from - first, to - from));
      }
    }
  }
}

}  // namespace

NpyReader::NpyReader(const std::filesystem::path& path) : NpyReader(Mapping::of_file(path), path.string()) {}

NpyReader::NpyReader(std::shared_ptr<const Mapping> mapping, const std::string& name)
    : NpyReader(mapping->bytes(), name) {
  mapping_ = std::move(mapping);
}

NpyReader::NpyReader(std::span<const std::byte> file, const std::string& name)
    : header_(parse_npy_header(file, name)) {
  if (header_.kind != 'u' || header_.element_bytes != 8) return;
  for (size_t top_byte = header_.big_endian ? 0 : 7; top_byte < header_.data.size(); top_byte += 8) {
    if (header_.data[top_byte] >= std::byte{0x80}) {
      throw InputError("{} holds a uint64 above {}, the largest int64; scale it down or save it as float64",
                       name, std::numeric_limits<int64_t>::max());
    }
  }
}

void NpyReader::read(uint64_t first, std::span<int64_t> out) const { read_elements(header_, first, out); }

void NpyReader::read(uint64_t first, std::span<double> out) const { read_elements(header_, first, out); }

template <class T>
NpyWriter<T>::NpyWriter(const std::filesystem::path& path, const std::vector<uint64_t>& shape) : file_(path) {
  const auto bytes = checked_product(shape, sizeof(T));
  if (!bytes) throw InputError("{} would be too large for a file; use smaller inputs", path.string());
  missing_ = *bytes / sizeof(T);
  const std::string header = format_npy_header(std::is_integral_v<T> ? 'i' : 'f', sizeof(T), shape);
  file_.write(header);
}

template <class T>
void NpyWriter<T>::write(std::span<const T> elements) {
  if (elements.size() > missing_) throw std::logic_error("more elements than the array's shape holds");
  missing_ -= elements.size();
  file_.write(std::as_bytes(elements));
}

template <class T>
void NpyWriter<T>::commit() {
  if (missing_ != 0) throw std::logic_error("fewer elements than the array's shape holds");
  file_.commit();
}

template class NpyWriter<int64_t>;
template class NpyWriter<float>;
template class NpyWriter<double>;

}  // namespace wiremul
