#include "controller/checkpoint/npy_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <set>

#include "controller/checkpoint/header_checks.h"

namespace wiremul {
namespace {

// The header is a Python dictionary, such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
class PythonLiteral {
 public:
  PythonLiteral(std::string_view text, std::string_view name) : rest_(text), name_(name) {}

  bool at_end() {
    skip_space();
    return rest_.empty();
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw unexpected();
  }

  // Calls `item` for each comma-separated item up to `close`.
  template <class Item>
  void items(std::string_view close, Item item) {
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const char quote = accept("\"") ? '"' : (expect("'"), '\'');
    const size_t end = rest_.find(quote);
    if (end == std::string_view::npos) throw unexpected();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  uint64_t number() {
    skip_space();
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) throw unexpected();
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2.
    return value;
  }

  InputError unexpected() const {
    return damaged_file(name_, "its header cannot be read from {} on", in_quotes(rest_.substr(0, 20)));
  }

 private:
  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string_view rest_;
  std::string_view name_;
};

InputError unusable_array(std::string_view name, std::string_view contents) {
  return InputError("{} holds {}; save an array of integers or real numbers", name, contents);
}

void parse_descriptor(std::string_view descriptor, std::string_view name, NpyHeader& header) {
  constexpr auto kSupported = std::to_array<std::string_view>(
      {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "f16"});
  constexpr auto kRefused = std::to_array<std::pair<char, std::string_view>>({{'c', "complex numbers"},
                                                                              {'O', "Python objects"},
                                                                              {'S', "strings"},
                                                                              {'U', "strings"},
                                                                              {'M', "dates"},
                                                                              {'m', "time spans"},
                                                                              {'V', "raw records"}});
  std::string_view type = descriptor;
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  for (const auto& [kind, contents] : kRefused) {
    if (type.starts_with(kind)) throw unusable_array(name, contents);
  }
  if (std::ranges::count(kSupported, type) == 0) {
    throw unusable_array(name, "the unknown type " + in_quotes(descriptor));
  }
  header.big_endian = descriptor[0] == '>';
  header.kind = type[0];
  header.element_bytes = std::stoi(std::string(type.substr(1)));
}

NpyHeader parse_dictionary(std::string_view text, std::string_view name) {
  NpyHeader header;
  PythonLiteral literal(text, name);
  std::set<std::string_view> keys;
  literal.expect("{");
  literal.items("}", [&] {
    const std::string_view key = literal.string();
    if (!keys.insert(key).second) throw damaged_file(name, "its header has {} twice", in_quotes(key));
    literal.expect(":");
    if (key == "descr") {
      if (literal.accept("[")) throw unusable_array(name, "a structured array");
      parse_descriptor(literal.string(), name, header);
    } else if (key == "fortran_order") {
      header.fortran_order = literal.boolean();
    } else if (key == "shape") {
      literal.expect("(");
      literal.items(")", [&] {
        if (header.shape.size() == kAxisLimit) throw damaged_file(name, "it has over {} axes", kAxisLimit);
        header.shape.push_back(literal.number());
      });
    } else {
      throw damaged_file(name, "its header has the unknown key {}", in_quotes(key));
    }
  });
  if (!literal.at_end()) throw literal.unexpected();
  if (keys.size() != 3) throw damaged_file(name, "its header lacks descr, fortran_order or shape");
  return header;
}

// Unless it is `alone`, other bytes may follow the array.
NpyHeader parse_first_array(std::span<const std::byte> file, const std::string& name, bool alone) {
  const std::string_view text = as_characters(file);
  if (text.starts_with("PK")) throw InputError("{} is a .npz archive; save one array with numpy.save", name);
  if (!text.starts_with(kNpyMagic)) throw InputError("{} is not a .npy file; write it with numpy.save", name);
  if (text.size() < 12) throw damaged_file(name, "it is truncated inside its header");
  const int version = static_cast<uint8_t>(text[6]);
  if (version < 1 || version > 3) {
    throw InputError("{} has .npy version {}; save it as version 1, 2 or 3", name, version);
  }
  const size_t start = version == 1 ? 10 : 12;
  uint32_t length = 0;
  std::memcpy(&length, &text[8], start - 8);
  if (length > text.size() - start) throw damaged_file(name, "it is truncated inside its header");

  NpyHeader header = parse_dictionary(text.substr(start, length), name);
  header.data = file.subspan(start + length);
  const auto bytes = checked_product(header.shape, header.element_bytes);
  if (!bytes) throw damaged_file(name, "the size of its shape overflows");
  if (*bytes > header.data.size() || (alone && *bytes < header.data.size())) {
    throw damaged_file(name, "it is {}, with {} bytes of data where shape ({}) takes {}",
                       *bytes > header.data.size() ? "truncated" : "too long", header.data.size(),
                       fmt::join(header.shape, ", "), *bytes);
  }
  header.data = header.data.first(*bytes);
  return header;
}

}  // namespace

NpyHeader parse_npy_header(std::span<const std::byte> file, const std::string& name) {
  return parse_first_array(file, name, true);
}

size_t first_npy_length(std::span<const std::byte> files, const std::string& name) {
  const std::span data = parse_first_array(files, name, false).data;
  return data.data() + data.size() - files.data();
}

std::string format_npy_header(char kind, size_t element_bytes, const std::vector<uint64_t>& shape) {
  std::string text = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}", kind,
                                 element_bytes, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  text.append(63 - (10 + text.size()) % 64, ' ');  // The data starts at a multiple of 64 bytes.
  text += '\n';
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size() & 0xff) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace wiremul
