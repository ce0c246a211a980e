#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/checkpoint/checkpoint.h"

namespace wiremul {

// What a setting or a tensor is called in each format; empty where the format has no such thing.
struct Name {
  std::string folder;
  std::string gguf;
};

// Sizes and counts above this are refused. The largest in use is a context of ten million.
inline constexpr uint32_t kLargestSetting = 1U << 24;

// A model's config.json, where "a.b" is b inside the object a, or its GGUF metadata, without the
// architecture's prefix. A null counts as absent. A setting that is absent without a fallback, or has the
// wrong type or range, is an InputError that names it.
class ModelSettings {
 public:
  explicit ModelSettings(const Checkpoint& checkpoint);

  const std::string& architecture() const { return architecture_; }
  bool is_gguf() const { return is_gguf_; }

  bool has(const Name& name) const { return find(name) != nullptr; }
  bool mentions(const Name& name) const;                                          // Even as a null.
  uint32_t count(const Name& name, std::optional<uint32_t> fallback = {}) const;  // At least 1.
  double positive(const Name& name, std::optional<double> fallback = {}) const;
  bool flag(const Name& name, bool fallback) const;
  std::string text(const Name& name, const std::optional<std::string>& fallback = {}) const;
  std::vector<std::string> texts(const Name& name) const;  // Empty if absent.

  // For switches that would change the mathematics: if present, they must have one of these values.
  void allow_only(const Name& name, const std::vector<MetadataValue>& allowed) const;
  [[noreturn]] void refuse(const Name& name, std::string_view reason) const;

 private:
  const MetadataValue* find(const Name& name) const;
  std::string key_of(const Name& name) const;
  template <class Value>
  Value get(const Name& name, const std::optional<Value>& fallback, std::string_view kind) const;

  bool is_gguf_;
  std::string source_;
  std::map<std::string, std::optional<MetadataValue>> values_;
  std::string architecture_;
};

}  // namespace wiremul
