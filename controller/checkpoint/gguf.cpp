#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "controller/checkpoint/ggml_types.h"
#include "controller/checkpoint/header_checks.h"
#include "controller/checkpoint/model_file.h"

namespace wiremul {
namespace {

// A header with a 200,000-token vocabulary takes about 13 MB and holds 850,000 values.
constexpr uint64_t kGgufHeaderLimit = 256 << 20;
constexpr uint64_t kGgufValueLimit = 1 << 24;
constexpr uint64_t kGgufEntryLimit = 1 << 18;  // Keys, and likewise tensors.
constexpr uint32_t kGgufDepthLimit = 8;
constexpr uint32_t kGgufAxisLimit = 4;

enum class GgufValue : uint32_t { u8, i8, u16, i16, u32, i32, f32, boolean, string, array, u64, i64, f64 };

struct GgufTensorEntry {
  std::string name;
  std::vector<uint64_t> shape;
  uint32_t type = 0;
  uint64_t offset = 0;
};

class GgufParser {
 public:
  GgufParser(std::span<const std::byte> file, const std::string& name) : file_(file), name_(name) {}

  ModelFile parse() {
    check_version();
    const auto tensor_count = number<uint64_t>();
    const auto key_count = number<uint64_t>();
    if (std::max(tensor_count, key_count) > kGgufEntryLimit) {
      throw damaged_file(name_, "it claims {} tensors and {} keys, over the limit of {}", tensor_count,
                         key_count, kGgufEntryLimit);
    }
    ModelFile parsed;
    for (uint64_t i = 0; i < key_count; ++i) {
      const std::string key(string());
      auto found = value(number<GgufValue>(), std::nullopt, 0);
      if (found && !parsed.metadata.emplace(key, std::move(*found)).second) {
        throw damaged_file(name_, "it has the key {} twice", in_quotes(key));
      }
    }
    std::vector<GgufTensorEntry> entries;
    while (entries.size() < tensor_count) entries.push_back(tensor_entry());

    const uint64_t alignment = alignment_of(parsed);
    // A file without tensors may end before the padding does.
    const auto data =
        file_.subspan(std::min((position_ + alignment - 1) / alignment * alignment, file_.size()));
    for (const GgufTensorEntry& entry : entries) {
      if (entry.offset % alignment != 0) {
        throw damaged_file(name_, "tensor {} is not aligned to {} bytes", in_quotes(entry.name), alignment);
      }
      if (!parsed.tensors.emplace(entry.name, place(entry, data)).second) {
        throw damaged_file(name_, "it has the tensor {} twice", in_quotes(entry.name));
      }
    }
    refuse_overlaps(parsed, name_);
    return parsed;
  }

 private:
  void require(uint64_t count, size_t bytes_each) const {
    if (count > (file_.size() - position_) / bytes_each) {
      throw damaged_file(name_, "it is truncated inside its header, after byte {}", position_);
    }
    if (position_ + count * bytes_each > kGgufHeaderLimit) {
      throw damaged_file(name_, "its header is over the limit of {} bytes", kGgufHeaderLimit);
    }
  }

  std::span<const std::byte> take(uint64_t length) {
    require(length, 1);
    return file_.subspan(std::exchange(position_, position_ + length), length);
  }

  template <class T>
  T number() {
    T read;
    std::memcpy(&read, take(sizeof read).data(), sizeof read);
    return read;
  }

  std::string_view string() { return as_characters(take(number<uint64_t>())); }

  void check_version() {
    if (!as_characters(file_).starts_with("GGUF"))
      throw damaged_file(name_, "it does not start with \"GGUF\"");
    take(4);
    const auto version = number<uint32_t>();
    if (version == 2 << 24 || version == 3 << 24) {
      throw InputError("{} is big-endian GGUF; convert it with gguf-convert-endian", name_);
    }
    if (version != 2 && version != 3) {
      throw InputError("{} is GGUF version {}; use a file of version 2 or 3", name_, version);
    }
  }

  void admit_values(uint64_t count, size_t least_bytes_each) {
    require(count, least_bytes_each);
    values_ += count;
    if (values_ > kGgufValueLimit) {
      throw damaged_file(name_, "its metadata is over the limit of {} values", kGgufValueLimit);
    }
  }

  template <class Stored, class Held>
  MetadataValue numbers(std::optional<uint64_t> count) {
    if (!count) return static_cast<Held>(number<Stored>());
    admit_values(*count, sizeof(Stored));
    std::vector<Held> all(*count);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number here.
    for (Held& one : all) one = static_cast<Held>(number<Stored>());
    return all;
  }

  // Values beyond int64 become doubles, so that nobody takes them for negative.
  MetadataValue unsigned_64(std::optional<uint64_t> count) {
    const size_t start = position_;
    bool fits = true;
    for (uint64_t i = 0; i < count.value_or(1); ++i) fits &= number<int64_t>() >= 0;
    position_ = start;
    return fits ? numbers<uint64_t, int64_t>(count) : numbers<uint64_t, double>(count);
  }

  MetadataValue strings(std::optional<uint64_t> count) {
    if (!count) return std::string(string());
    admit_values(*count, sizeof(uint64_t));
    std::vector<std::string> all;
    all.reserve(*count);
    while (all.size() < *count) all.emplace_back(string());
    return all;
  }

  // Arrays of arrays are checked and left out: no model needs one.
  std::optional<MetadataValue> arrays(std::optional<uint64_t> count, uint32_t depth) {
    if (depth > kGgufDepthLimit) throw damaged_file(name_, "its arrays nest over {} deep", kGgufDepthLimit);
    for (uint64_t i = 0; i < count.value_or(1); ++i) {
      const auto type = number<GgufValue>();
      auto array = value(type, number<uint64_t>(), depth + 1);
      if (!count) return array;
    }
    return std::nullopt;
  }

  // One value, or an array of `count`.
  std::optional<MetadataValue> value(GgufValue type, std::optional<uint64_t> count, uint32_t depth) {
    switch (type) {
      case GgufValue::u8:
        return numbers<uint8_t, int64_t>(count);
      case GgufValue::i8:
        return numbers<int8_t, int64_t>(count);
      case GgufValue::u16:
        return numbers<uint16_t, int64_t>(count);
      case GgufValue::i16:
        return numbers<int16_t, int64_t>(count);
      case GgufValue::u32:
        return numbers<uint32_t, int64_t>(count);
      case GgufValue::i32:
        return numbers<int32_t, int64_t>(count);
      case GgufValue::u64:
        return unsigned_64(count);
      case GgufValue::i64:
        return numbers<int64_t, int64_t>(count);
      case GgufValue::f32:
        return numbers<float, double>(count);
      case GgufValue::f64:
        return numbers<double, double>(count);
      case GgufValue::boolean:
        return count ? numbers<uint8_t, int64_t>(count) : number<uint8_t>() != 0;
      case GgufValue::string:
        return strings(count);
      case GgufValue::array:
        return arrays(count, depth);
    }
    throw damaged_file(name_, "its metadata has the unknown type {}", static_cast<uint32_t>(type));
  }

  uint64_t alignment_of(const ModelFile& parsed) const {
    const auto found = parsed.metadata.find("general.alignment");
    if (found == parsed.metadata.end()) return 32;
    const auto* alignment = std::get_if<int64_t>(&found->second);
    if (!alignment || *alignment <= 0 || !std::has_single_bit(static_cast<uint64_t>(*alignment))) {
      throw damaged_file(name_, "general.alignment is not a power of two");
    }
    return *alignment;
  }

  GgufTensorEntry tensor_entry() {
    GgufTensorEntry entry{.name = std::string(string())};
    const auto axes = number<uint32_t>();
    if (axes > kGgufAxisLimit) {
      throw damaged_file(name_, "tensor {} has {} axes, over the limit of {}", in_quotes(entry.name), axes,
                         kGgufAxisLimit);
    }
    while (entry.shape.size() < axes) entry.shape.insert(entry.shape.begin(), number<uint64_t>());
    entry.type = number<uint32_t>();
    entry.offset = number<uint64_t>();
    return entry;
  }

  Tensor place(const GgufTensorEntry& entry, std::span<const std::byte> data) const {
    const auto type = find_ggml_type(entry.type);
    if (!type) return {.type_name = fmt::format("ggml type {}", entry.type), .shape = entry.shape};
    if ((entry.shape.empty() ? 1 : entry.shape.back()) % type->block.elements != 0) {
      throw damaged_file(name_, "the rows of tensor {} are not whole {} blocks", in_quotes(entry.name),
                         type->name);
    }
    const auto scaled_bytes = checked_product(entry.shape, type->block.bytes);
    if (!scaled_bytes) throw damaged_file(name_, "the size of tensor {} overflows", in_quotes(entry.name));
    return {std::string(type->name), type->decoded_as, entry.shape,
            tensor_bytes(data, entry.offset, *scaled_bytes / type->block.elements, entry.name, name_)};
  }

  std::span<const std::byte> file_;
  const std::string& name_;
  size_t position_ = 0;
  uint64_t values_ = 0;
};

}  // namespace

ModelFile parse_gguf(std::span<const std::byte> file, const std::string& name) {
  return GgufParser(file, name).parse();
}

}  // namespace wiremul
