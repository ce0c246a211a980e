#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "controller/checkpoint/header_checks.h"
#include "controller/checkpoint/json_file.h"
#include "controller/checkpoint/model_file.h"

namespace wiremul {
namespace {

constexpr size_t kSafetensorsHeaderLimit = 100'000'000;  // The format's own.

struct SafetensorsType {
  std::string_view name;
  uint32_t bytes;
  std::optional<ElementType> type = std::nullopt;
};

constexpr auto kSafetensorsTypes = std::to_array<SafetensorsType>({
    {"F32", 4, ElementType::f32},
    {"F16", 2, ElementType::f16},
    {"BF16", 2, ElementType::bf16},
    {"F64", 8},
    {"F8_E4M3", 1},
    {"F8_E5M2", 1},
    {"F8_E8M0", 1},
    {"BOOL", 1},
    {"I8", 1},
    {"U8", 1},
    {"I16", 2},
    {"U16", 2},
    {"I32", 4},
    {"U32", 4},
    {"I64", 8},
    {"U64", 8},
});

bool has_sizes(const nlohmann::json& entry, const char* key, size_t fewest, size_t most) {
  const auto sizes = entry.find(key);
  return sizes != entry.end() && sizes->is_array() && sizes->size() >= fewest && sizes->size() <= most &&
         std::all_of(sizes->begin(), sizes->end(),
                     [](const auto& size) { return size.is_number_unsigned(); });
}

Tensor parse_safetensors_entry(const std::string& key, const nlohmann::json& entry,
                               std::span<const std::byte> data, const std::string& name) {
  if (!entry.contains("dtype") || !entry["dtype"].is_string() || !has_sizes(entry, "shape", 0, kAxisLimit) ||
      !has_sizes(entry, "data_offsets", 2, 2)) {
    throw damaged_file(name, "tensor {} lacks a valid dtype, shape or data_offsets", in_quotes(key));
  }
  const auto [begin, end] = entry["data_offsets"].get<std::array<uint64_t, 2>>();
  if (end < begin) throw damaged_file(name, "tensor {} ends before it begins", in_quotes(key));
  Tensor tensor{.type_name = entry["dtype"].get<std::string>(),
                .shape = entry["shape"].get<std::vector<uint64_t>>(),
                .bytes = tensor_bytes(data, begin, end - begin, key, name)};
  const auto known = std::ranges::find(kSafetensorsTypes, tensor.type_name, &SafetensorsType::name);
  if (known == kSafetensorsTypes.end()) return tensor;
  if (checked_product(tensor.shape, known->bytes) != tensor.bytes.size()) {
    throw damaged_file(name, "tensor {} has {} bytes, which does not match {} of shape [{}]", in_quotes(key),
                       tensor.bytes.size(), known->name, fmt::join(tensor.shape, ", "));
  }
  tensor.type = known->type;
  return tensor;
}

}  // namespace

ModelFile parse_safetensors(std::span<const std::byte> file, const std::string& name) {
  uint64_t length = 0;
  if (file.size() <= sizeof length) throw damaged_file(name, "it is truncated inside its header");
  std::memcpy(&length, file.data(), sizeof length);
  file = file.subspan(sizeof length);
  if (file[0] != std::byte{'{'}) throw damaged_file(name, "it does not start with a safetensors header");
  if (length > file.size()) throw damaged_file(name, "it is truncated inside its header");

  const auto header =
      parse_json(as_characters(file.first(length)), "the header of " + name, kSafetensorsHeaderLimit);
  const auto data = file.subspan(length);
  ModelFile parsed;
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    parsed.tensors.emplace(item.key(), parse_safetensors_entry(item.key(), item.value(), data, name));
  }
  refuse_overlaps(parsed, name);
  // The format allows no gaps. This also catches a download that was resumed at the wrong byte.
  uint64_t unused = data.size();
  for (const auto& [key, tensor] : parsed.tensors) unused -= tensor.bytes.size();
  if (unused != 0) throw damaged_file(name, "{} of its bytes belong to no tensor", unused);
  return parsed;
}

}  // namespace wiremul
