#include "controller/model/architectures/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "controller/checkpoint/json_file.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

constexpr size_t kConfigByteLimit = size_t{16} << 20;
constexpr size_t kLongestSectionName = 64;

std::optional<MetadataValue> setting_from(const nlohmann::json& value) {
  if (value.is_null()) return std::nullopt;
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return value.get<std::string>();
  std::vector<std::string> items;
  for (const auto& item : value) items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  return items;
}

// JSON has one kind of number, and writers of GGUF choose freely among many.
MetadataValue as_comparable(const MetadataValue& value) {
  const auto* integer = std::get_if<int64_t>(&value);
  return integer != nullptr ? MetadataValue(static_cast<double>(*integer)) : value;
}

std::string quote_setting(const MetadataValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("\"{:.80}\"", *text);
  if (const auto* number = std::get_if<double>(&value)) return fmt::to_string(*number);
  if (const auto* flag = std::get_if<bool>(&value)) return fmt::to_string(*flag);
  return "[...]";
}

}  // namespace

ModelSettings::ModelSettings(const Checkpoint& checkpoint)
    : is_gguf_(checkpoint.format == Checkpoint::Format::gguf),
      source_(is_gguf_ ? checkpoint.path : checkpoint.path / "config.json") {
  if (is_gguf_) {
    for (const auto& [key, value] : checkpoint.metadata) {
      if (!key.starts_with("tokenizer.")) values_[key] = as_comparable(value);
    }
  } else {
    const nlohmann::json config = read_json_file(source_, kConfigByteLimit);
    if (!config.is_object()) throw InputError("{} is not a JSON object; fetch the model again", source_);
    for (const auto& [key, value] : config.items()) {
      values_[key] = setting_from(value);
      if (!value.is_object() || key.size() > kLongestSectionName) continue;
      for (const auto& [inner_key, inner] : value.items()) {
        values_[fmt::format("{}.{}", key, inner_key)] = setting_from(inner);
      }
    }
  }
  architecture_ = text({"model_type", "general.architecture"});
}

std::string ModelSettings::key_of(const Name& name) const {
  if (!is_gguf_) return name.folder;
  if (name.gguf.empty() || name.gguf.starts_with("general.")) return name.gguf;
  return architecture_ + "." + name.gguf;
}

bool ModelSettings::mentions(const Name& name) const {
  const std::string key = key_of(name);
  return !key.empty() && values_.contains(key);
}

const MetadataValue* ModelSettings::find(const Name& name) const {
  if (!mentions(name)) return nullptr;
  const std::optional<MetadataValue>& value = values_.at(key_of(name));
  return value ? &*value : nullptr;
}

template <class Value>
Value ModelSettings::get(const Name& name, const std::optional<Value>& fallback,
                         std::string_view kind) const {
  const MetadataValue* found = find(name);
  if (found == nullptr) {
    if (fallback) return *fallback;
    throw InputError("{} lacks {}; fetch or convert the model again", source_, key_of(name));
  }
  if (!std::holds_alternative<Value>(*found)) refuse(name, fmt::format("it must be {}", kind));
  return std::get<Value>(*found);
}

uint32_t ModelSettings::count(const Name& name, std::optional<uint32_t> fallback) const {
  const auto value = get<double>(name, fallback, "a number");
  if (!(value >= 1 && value <= kLargestSetting && value == std::floor(value))) {
    refuse(name, fmt::format("it must be a whole number from 1 to {}", kLargestSetting));
  }
  return static_cast<uint32_t>(value);
}

double ModelSettings::positive(const Name& name, std::optional<double> fallback) const {
  const auto value = get<double>(name, fallback, "a number");
  if (!(value >= 1e-30 && value <= 1e30)) refuse(name, "it must be from 1e-30 to 1e30");
  return value;
}

bool ModelSettings::flag(const Name& name, bool fallback) const {
  return get<bool>(name, fallback, "true or false");
}

std::string ModelSettings::text(const Name& name, const std::optional<std::string>& fallback) const {
  return get(name, fallback, "a string");
}

std::vector<std::string> ModelSettings::texts(const Name& name) const {
  return get(name, std::make_optional<std::vector<std::string>>(), "a list");
}

void ModelSettings::allow_only(const Name& name, const std::vector<MetadataValue>& allowed) const {
  const MetadataValue* found = find(name);
  if (found == nullptr) return;
  std::vector<std::string> quoted;
  for (const MetadataValue& value : allowed) {
    if (as_comparable(value) == *found) return;
    quoted.push_back(quote_setting(as_comparable(value)));
  }
  if (quoted.empty()) refuse(name, "use a model without it");
  refuse(name, fmt::format("use a model that has {}", fmt::join(quoted, " or ")));
}

void ModelSettings::refuse(const Name& name, std::string_view reason) const {
  const MetadataValue* found = find(name);
  throw InputError("{}: {} {} is not supported; {}", source_, key_of(name),
                   found != nullptr ? "= " + quote_setting(*found) : "left unset", reason);
}

}  // namespace wiremul
