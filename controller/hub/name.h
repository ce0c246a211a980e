#pragma once

#include <string>
#include <vector>

namespace wiremul {

struct HubName {
  std::string repository;  // owner/name
  std::string alias;       // The name without an owner, if that is what was given.
  std::string tag;         // Picks a GGUF file. Empty for a Hugging Face folder.
};

// For a name that is no existing path. One that was meant as a path is an InputError.
HubName parse_hub_name(const std::string& name);

// One quantisation in a repository: a GGUF file, or the files of a split set in order.
struct GgufChoice {
  std::string name;  // The path, without the split suffix and the extension.
  std::vector<std::string> files;
};

// The whole sets among `files`.
std::vector<GgufChoice> gguf_choices(const std::vector<std::string>& files);

// Those that `tag` names, in any letter case: by their quantisation, or by their file name.
std::vector<GgufChoice> choices_with_tag(const std::vector<GgufChoice>& choices, const std::string& tag);

}  // namespace wiremul
