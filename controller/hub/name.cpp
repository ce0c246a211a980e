#include "controller/hub/name.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <map>
#include <string_view>

#include "shared/base/error.h"
#include "shared/base/text.h"

namespace wiremul {
namespace {

// The supported models that had a name before the hub had owners.
constexpr std::array<std::string_view, 5> kOwnerlessRepositories{
    "openai-community/gpt2", "openai-community/gpt2-medium", "openai-community/gpt2-large",
    "openai-community/gpt2-xl", "distilbert/distilgpt2"};

constexpr std::string_view kGgufExtension = ".gguf";

// The hub's rule for an owner and for a repository's own name.
bool is_hub_word(std::string_view word) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-' || c == '.'; };
  return !word.empty() && word.size() <= 96 && std::ranges::all_of(word, allowed) && word[0] != '.' &&
         word[0] != '-' && word.find("--") == word.npos && word.find("..") == word.npos;
}

// Takes "-00002-of-00003" off `name` and returns the 3. A file that is not split is a set of 1.
size_t take_split_count(std::string& name) {
  constexpr std::string_view kShape = "-00000-of-00000";
  if (name.size() < kShape.size()) return 1;
  const size_t start = name.size() - kShape.size();
  const auto fits = [](unsigned char c, unsigned char shape) {
    return shape == '0' ? std::isdigit(c) != 0 : c == shape;
  };
  if (!std::ranges::equal(name.substr(start), kShape, fits)) return 1;
  const size_t count = std::stoul(name.substr(name.size() - 5));
  name.resize(start);
  return count;
}

// Q4_K is not in "model-Q4_K_M", nor F16 in "model-BF16".
bool has_tag(std::string_view name, std::string_view tag) {
  for (size_t at = name.find(tag); at != name.npos; at = name.find(tag, at + 1)) {
    const size_t end = at + tag.size();
    const bool starts = at == 0 || !std::isalnum(static_cast<unsigned char>(name[at - 1]));
    if (starts && (end == name.size() || name[end] == '.' || name[end] == '-' || name[end] == '/'))
      return true;
  }
  return false;
}

}  // namespace

HubName parse_hub_name(const std::string& name) {
  const size_t colon = name.find(':');
  HubName parsed{.repository = name.substr(0, colon),
                 .tag = colon == name.npos ? "" : name.substr(colon + 1)};
  for (const std::string_view known : kOwnerlessRepositories) {
    if (known.substr(known.find('/') + 1) == parsed.repository)
      parsed.alias = std::exchange(parsed.repository, known);
  }
  const size_t slash = parsed.repository.find('/');
  const std::string owner = parsed.repository.substr(0, slash);
  const std::string ending = ascii_lower_case(std::filesystem::path(name).extension());
  std::error_code ignored;
  const bool meant_as_path =
      colon == name.npos && parsed.alias.empty() &&
      (ending == kGgufExtension || ending == ".safetensors" || std::filesystem::is_directory(owner, ignored));
  if (meant_as_path || slash == name.npos || !is_hub_word(owner) ||
      !is_hub_word(parsed.repository.substr(slash + 1))) {
    throw InputError(
        "the model '{}' does not exist; name a GGUF file, a Hugging Face folder, or a hub repository such as "
        "openai-community/gpt2",
        name);
  }
  if (colon != name.npos && parsed.tag.empty()) {
    throw InputError("'{0}' names no quantisation; write one after the colon, as in {0}Q4_K_M", name);
  }
  return parsed;
}

std::vector<GgufChoice> gguf_choices(const std::vector<std::string>& files) {
  std::map<std::pair<std::string, size_t>, std::vector<std::string>> sets;
  for (const std::string& file : files) {
    const std::string lower = ascii_lower_case(file);
    // An mmproj file is a vision encoder that goes with a model.
    if (!lower.ends_with(kGgufExtension) || lower.find("mmproj") != lower.npos) continue;
    if (has_control_character(file)) continue;
    std::string name = file.substr(0, file.size() - kGgufExtension.size());
    const size_t count = take_split_count(name);
    sets[{name, count}].push_back(file);
  }
  std::vector<GgufChoice> choices;
  for (auto& [key, members] : sets) {
    std::ranges::sort(members);
    if (members.size() == key.second) choices.push_back({key.first, std::move(members)});
  }
  // Some repositories offer one quantisation both whole and split. The whole file comes first, and stays.
  const auto same_name = [](const GgufChoice& one, const GgufChoice& other) {
    return one.name == other.name;
  };
  choices.erase(std::unique(choices.begin(), choices.end(), same_name), choices.end());
  return choices;
}

std::vector<GgufChoice> choices_with_tag(const std::vector<GgufChoice>& choices, const std::string& tag) {
  const std::string wanted = ascii_lower_case(tag);
  std::vector<GgufChoice> matches;
  for (const GgufChoice& choice : choices) {
    if (wanted == ascii_lower_case(choice.name) || wanted == ascii_lower_case(choice.files[0]))
      return {choice};
    if (has_tag(ascii_lower_case(choice.name), wanted)) matches.push_back(choice);
  }
  return matches;
}

}  // namespace wiremul
