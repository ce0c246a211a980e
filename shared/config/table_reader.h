// Reads TOML strictly: a wrong type, a value out of range and a key that nobody asked for are
// InputErrors that name their file and line.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/wire/mac.h"

namespace wiremul {

inline constexpr size_t kMaxTomlBytes = 32 << 10;

// One table. Ask it for every key that it may have, then call finish(). An absent key leaves
// `value` as it is, so a struct's initializers are the defaults.
class TableReader {
 public:
  // The top-level table of `file`, with `overrides` such as "pipeline.lanes=2" laid over it.
  explicit TableReader(const std::optional<std::filesystem::path>& file,
                       const std::vector<std::string>& overrides = {});

  // [key], which reads as empty if it is absent.
  TableReader table(std::string_view key);
  // Each [[key]].
  std::vector<TableReader> tables(std::string_view key, size_t limit);

  void read(std::string_view key, bool& value);
  // Neither empty nor with control characters.
  void read(std::string_view key, std::string& value);
  // `~` is the home folder, and a relative path starts at the file's folder.
  void read(std::string_view key, std::filesystem::path& value);
  void read(std::string_view key, std::optional<Mac>& value);
  void read(std::string_view key, double& value, double least, double most);
  void read(std::string_view key, std::vector<int>& values, int least, int most);

  template <std::integral Integer>
  void read(std::string_view key, Integer& value, int64_t least, int64_t most) {
    if (const auto found = integer(key, least, most)) value = static_cast<Integer>(*found);
  }

  template <std::integral Integer>
  void read(std::string_view key, std::optional<Integer>& value, int64_t least, int64_t most) {
    if (const auto found = integer(key, least, most)) value = static_cast<Integer>(*found);
  }

  // One of `words`, in any letter case. They are in the order of the enumerators.
  template <class Enum>
  requires std::is_enum_v<Enum>
  void read(std::string_view key, Enum& value, std::span<const std::string_view> words) {
    if (const auto found = choice(key, words)) value = static_cast<Enum>(*found);
  }

  // Refuses any key that was not asked for. Call it before require(), so that a misspelt key is
  // reported as that and not as a missing one.
  void finish() const;
  bool has(std::string_view key) const;
  void require(std::string_view key) const;
  // Throws "FILE:LINE: table.key PROBLEM". The line is the key's, or else the table's.
  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const;

 private:
  struct Layer;
  using Layers = std::vector<std::shared_ptr<const Layer>>;

  TableReader(std::string name, Layers layers);
  std::string full_name(std::string_view key) const;
  const Layer* layer_with(std::string_view key) const;
  const Layer* ask(std::string_view key);
  std::optional<int64_t> integer(std::string_view key, int64_t least, int64_t most);
  std::optional<size_t> choice(std::string_view key, std::span<const std::string_view> words);

  std::string name_;
  Layers layers_;  // The file's table, then each override's. The last that has a key decides.
  std::vector<std::string> known_keys_;
};

}  // namespace wiremul
