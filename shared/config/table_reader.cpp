#include "shared/config/table_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cstdlib>

#include "shared/base/error.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/config/spelling.h"

namespace wiremul {
namespace {

toml::table parse_toml_file(const std::filesystem::path& file) {
  try {
    return toml::parse(read_file(file, kMaxTomlBytes));
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}; write TOML in UTF-8, with text in quotes", file.string(),
                     error.source().begin.line, error.description());
  }
}

// A shell strips quotes, so whatever is not a TOML value is a string.
toml::table table_with(std::string_view key, std::string_view value) {
  toml::table table;
  try {
    table.insert(key, toml::parse(fmt::format("value = {}", value)).at("value"));
  } catch (const toml::parse_error&) {
    table.insert(key, value);
  }
  return table;
}

toml::table parse_override(std::string_view text) {
  if (text.size() > kMaxTomlBytes) throw InputError("a setting is over the limit of {} bytes", kMaxTomlBytes);
  const size_t equals = text.find('=');
  const size_t dot = text.find('.');
  if (equals == std::string_view::npos || dot > equals || text.find('\n') != std::string_view::npos) {
    throw InputError("cannot read the setting \"{}\"; write section.key=value, as in pipeline.lanes=2", text);
  }
  constexpr std::string_view kBlanks = " \t";
  toml::table root;
  root.insert(trimmed(text.substr(0, dot), kBlanks),
              table_with(trimmed(text.substr(dot + 1, equals - dot - 1), kBlanks),
                         trimmed(text.substr(equals + 1), kBlanks)));
  return root;
}

std::optional<int64_t> integer_within(const toml::node& node, int64_t least, int64_t most) {
  const auto value = node.value_exact<int64_t>();
  return value && *value >= least && *value <= most ? value : std::nullopt;
}

}  // namespace

struct TableReader::Layer {
  std::shared_ptr<const toml::table> table;  // Keeps its whole document alive.
  std::string origin;                        // A file's path, or an override's text.
  bool from_file;

  static std::shared_ptr<const Layer> root(toml::table table, std::string origin, bool from_file) {
    return std::make_shared<Layer>(
        Layer{std::make_shared<toml::table>(std::move(table)), std::move(origin), from_file});
  }

  std::shared_ptr<const Layer> child(const toml::table& inner) const {
    return std::make_shared<Layer>(Layer{{table, &inner}, origin, from_file});
  }

  const toml::node& at(std::string_view key) const { return table->at(key); }

  std::string place_of(const toml::node& node) const {
    return from_file ? fmt::format("{}:{}", origin, node.source().begin.line) : origin;
  }
};

TableReader::TableReader(const std::optional<std::filesystem::path>& file,
                         const std::vector<std::string>& overrides) {
  if (file) layers_.push_back(Layer::root(parse_toml_file(*file), file->string(), true));
  for (const std::string& text : overrides) layers_.push_back(Layer::root(parse_override(text), text, false));
}

TableReader::TableReader(std::string name, Layers layers)
    : name_(std::move(name)), layers_(std::move(layers)) {}

TableReader TableReader::table(std::string_view key) {
  ask(key);
  Layers inner;
  for (const auto& layer : layers_) {
    const toml::node* node = layer->table->get(key);
    if (node == nullptr) continue;
    if (!node->is_table()) {
      throw InputError("{}: {} must be a table; head it [{}]", layer->place_of(*node), full_name(key),
                       full_name(key));
    }
    inner.push_back(layer->child(*node->as_table()));
  }
  return {full_name(key), std::move(inner)};
}

std::vector<TableReader> TableReader::tables(std::string_view key, size_t limit) {
  const Layer* layer = ask(key);
  if (layer == nullptr) return {};
  const toml::node& node = layer->at(key);
  if (!node.is_array_of_tables()) {
    refuse(key, fmt::format("must be a list of tables; head each one [[{}]], in the file", full_name(key)));
  }
  const toml::array& entries = *node.as_array();
  if (entries.size() > limit) {
    throw InputError("{}: too many [[{}]] tables; the limit is {}", layer->place_of(entries[limit]),
                     full_name(key), limit);
  }
  std::vector<TableReader> readers;
  for (const toml::node& entry : entries) {
    readers.push_back({full_name(key), Layers{layer->child(*entry.as_table())}});
  }
  return readers;
}

void TableReader::read(std::string_view key, bool& value) {
  const Layer* layer = ask(key);
  if (layer == nullptr) return;
  const auto found = layer->at(key).value_exact<bool>();
  if (!found) refuse(key, "must be true or false, without quotes");
  value = *found;
}

void TableReader::read(std::string_view key, std::string& value) {
  const Layer* layer = ask(key);
  if (layer == nullptr) return;
  const auto found = layer->at(key).value_exact<std::string>();
  if (!found) refuse(key, "must be text; put it in quotes");
  if (found->empty()) refuse(key, "is empty; give it a value or leave it out");
  if (has_control_character(*found)) {
    refuse(key, "has a control character; remove it, or use single quotes to keep a backslash");
  }
  value = *found;
}

void TableReader::read(std::string_view key, std::filesystem::path& value) {
  std::string text;
  read(key, text);
  if (text.empty()) return;
  const Layer* layer = layer_with(key);
  std::filesystem::path path = text;
  if (text.starts_with('~')) {
    const char* home = std::getenv("HOME");
    if (home == nullptr || *path.begin() != "~") {
      refuse(key, "starts with a ~ that is not $HOME; write the path in full");
    }
    path = home + text.substr(1);
  } else if (layer->from_file) {
    path = std::filesystem::path(layer->origin).parent_path() / path;
  }
  value = std::filesystem::absolute(path);
}

void TableReader::read(std::string_view key, std::optional<Mac>& value) {
  std::string text;
  read(key, text);
  if (text.empty()) return;
  value = Mac::parse(text);
  if (!value) refuse(key, fmt::format("\"{}\" is not a MAC address; write it like 00:00:5e:00:53:01", text));
}

void TableReader::read(std::string_view key, double& value, double least, double most) {
  const Layer* layer = ask(key);
  if (layer == nullptr) return;
  const auto found = layer->at(key).value<double>();
  if (!found || !(*found >= least && *found <= most)) {
    refuse(key, fmt::format("must be a number from {} to {}, without quotes", least, most));
  }
  value = *found;
}

void TableReader::read(std::string_view key, std::vector<int>& values, int least, int most) {
  const Layer* layer = ask(key);
  if (layer == nullptr) return;
  const std::string problem =
      fmt::format("must be a list of whole numbers from {} to {}, in square brackets", least, most);
  const toml::array* list = layer->at(key).as_array();
  if (list == nullptr) refuse(key, problem);
  values.clear();
  for (const toml::node& node : *list) {
    const auto value = integer_within(node, least, most);
    if (!value) refuse(key, problem);
    values.push_back(static_cast<int>(*value));
  }
}

void TableReader::finish() const {
  for (const auto& layer : layers_) {
    for (const auto& [key, node] : *layer->table) {
      if (std::ranges::find(known_keys_, key.str()) != known_keys_.end()) continue;
      throw InputError("{}: unknown key {}; {}", layer->place_of(node), full_name(key.str()),
                       suggest_spelling(key.str(), known_keys_));
    }
  }
}

bool TableReader::has(std::string_view key) const { return layer_with(key) != nullptr; }

void TableReader::require(std::string_view key) const {
  if (!has(key)) refuse(key, "is missing; add it");
}

void TableReader::refuse(std::string_view key, std::string_view problem) const {
  std::string place;
  if (const Layer* layer = layer_with(key)) {
    place = layer->place_of(layer->at(key)) + ": ";
  } else if (!layers_.empty()) {
    place = layers_.front()->place_of(*layers_.front()->table) + ": ";
  }
  throw InputError("{}{} {}", place, full_name(key), problem);
}

std::string TableReader::full_name(std::string_view key) const {
  return name_.empty() ? std::string(key) : fmt::format("{}.{}", name_, key);
}

const TableReader::Layer* TableReader::layer_with(std::string_view key) const {
  const auto found = std::find_if(layers_.rbegin(), layers_.rend(),
                                  [&](const auto& layer) { return layer->table->contains(key); });
  return found == layers_.rend() ? nullptr : found->get();
}

const TableReader::Layer* TableReader::ask(std::string_view key) {
  known_keys_.emplace_back(key);
  return layer_with(key);
}

std::optional<int64_t> TableReader::integer(std::string_view key, int64_t least, int64_t most) {
  const Layer* layer = ask(key);
  if (layer == nullptr) return std::nullopt;
  const auto value = integer_within(layer->at(key), least, most);
  if (!value) refuse(key, fmt::format("must be a whole number from {} to {}, without quotes", least, most));
  return value;
}

std::optional<size_t> TableReader::choice(std::string_view key, std::span<const std::string_view> words) {
  const Layer* layer = ask(key);
  if (layer == nullptr) return std::nullopt;
  const std::string word = ascii_lower_case(layer->at(key).value_or(std::string()));
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) refuse(key, fmt::format("must be one of {}", fmt::join(words, ", ")));
  return found - words.begin();
}

}  // namespace wiremul
