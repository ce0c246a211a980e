#include "controller/hub/hub.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "controller/checkpoint/json_file.h"
#include "controller/hub/cache.h"
#include "controller/hub/name.h"

namespace wiremul {
namespace {

namespace fs = std::filesystem;
using FileNames = std::vector<std::string>;

constexpr const char* kShardIndex = "model.safetensors.index.json";

struct FolderFiles {
  FileNames required;
  FileNames optional;  // Needed if the repository has them.
};

bool is_listed(const FileNames& files, std::string_view file) {
  return std::ranges::find(files, file) != files.end();
}

FolderFiles folder_files(const FileNames& available, ModelFiles needed) {
  FolderFiles files{{"tokenizer.json"}, {"tokenizer_config.json"}};
  if (!is_listed(available, "tokenizer.json") && is_listed(available, "vocab.json")) {
    files = {{"vocab.json", "merges.txt"},
             {"tokenizer.json", "tokenizer_config.json", "config.json", "special_tokens_map.json",
              "added_tokens.json"}};
  }
  if (needed == ModelFiles::everything) {
    const bool sharded = !is_listed(available, "model.safetensors") && is_listed(available, kShardIndex);
    files.required.insert(files.required.end(), {"config.json", sharded ? kShardIndex : "model.safetensors"});
    files.optional.emplace_back("generation_config.json");
  }
  return files;
}

// The snapshot must hold the required files.
std::set<std::string> shard_names(const Snapshot& snapshot, const FolderFiles& files) try {
  std::set<std::string> shards;
  if (!is_listed(files.required, kShardIndex)) return shards;
  const nlohmann::json index = read_json_file(snapshot.path_of(kShardIndex));
  for (const auto& shard : index.at("weight_map")) shards.insert(shard.get<std::string>());
  return shards;
} catch (const nlohmann::json::exception&) {
  throw InputError("{} does not list the shards; use another repository",
                   snapshot.path_of(kShardIndex).string());
}

struct CachedModel {
  fs::path path;
  bool complete;  // If not, it loads, but the hub may have an optional file that it lacks.
};

std::optional<CachedModel> find_cached(const std::string& repository, const std::string& tag,
                                       ModelFiles needed) {
  const auto snapshot = Snapshot::cached_main(repository);
  if (!snapshot) return std::nullopt;
  if (!tag.empty()) {
    const auto matches = choices_with_tag(gguf_choices(snapshot->files()), tag);
    if (matches.size() != 1) return std::nullopt;
    return CachedModel{snapshot->path_of(matches[0].files[0]), true};
  }
  const FolderFiles files = folder_files(snapshot->files(), needed);
  const auto present = [&](const std::string& file) { return snapshot->has(file); };
  const auto settled = [&](const std::string& file) {
    return present(file) || snapshot->is_known_absent(file);
  };
  if (!std::ranges::all_of(files.required, present) ||
      !std::ranges::all_of(shard_names(*snapshot, files), present)) {
    return std::nullopt;
  }
  return CachedModel{snapshot->folder(), std::ranges::all_of(files.optional, settled)};
}

std::string list_choices(const std::string& repository, const std::vector<GgufChoice>& choices) {
  std::string list;
  for (const GgufChoice& choice : choices) list += fmt::format("\n  {}:{}", repository, choice.name);
  return list;
}

GgufChoice choose_gguf(const HubName& name, const Revision& revision) {
  const auto choices = gguf_choices(revision.files);
  if (choices.empty()) throw InputError("{} has no GGUF files; leave out ':{}'", name.repository, name.tag);
  const auto matches = choices_with_tag(choices, name.tag);
  if (matches.size() == 1) return matches[0];
  throw InputError("'{}' matches {} GGUF file in {}; choose one of:{}", name.tag,
                   matches.empty() ? "no" : "more than one", name.repository,
                   list_choices(name.repository, matches.empty() ? choices : matches));
}

void require_listed(const HubName& name, const Revision& revision, const std::string& file) {
  if (is_listed(revision.files, file)) return;
  if (const auto choices = gguf_choices(revision.files); !choices.empty()) {
    throw InputError("{} holds GGUF files; choose one of:{}", name.repository,
                     list_choices(name.repository, choices));
  }
  throw InputError(
      "{} has no {}; use a repository with safetensors weights and a byte-level BPE tokenizer, or with GGUF "
      "files",
      name.repository, escape_url_path(file));
}

fs::path download_model(const HubName& name, ModelFiles needed, const DownloadObserver& observer) {
  Repository repository(name.repository);
  const Revision revision = repository.main_revision();
  const Snapshot snapshot(name.repository, revision.commit);
  const auto fetch_all = [&](const auto& files) {
    for (const std::string& file : files) require_listed(name, revision, file);
    for (const std::string& file : files) snapshot.fetch(repository, file, observer);
  };

  fs::path model = snapshot.folder();
  if (name.tag.empty()) {
    const FolderFiles files = folder_files(revision.files, needed);
    fetch_all(files.required);
    fetch_all(shard_names(snapshot, files));
    for (const std::string& file : files.optional) {
      if (is_listed(revision.files, file)) {
        snapshot.fetch(repository, file, observer);
      } else {
        snapshot.mark_absent(file);
      }
    }
  } else {
    const GgufChoice choice = choose_gguf(name, revision);
    fetch_all(choice.files);
    model = snapshot.path_of(choice.files[0]);
  }
  snapshot.make_main();  // Last, so that a failed download leaves an older copy in use.
  return model;
}

}  // namespace

fs::path resolve_model(const std::string& name, ModelFiles needed, const DownloadObserver& observer) try {
  if (std::error_code unreadable; fs::exists(name, unreadable)) return name;
  const HubName hub_name = parse_hub_name(name);
  auto cached = find_cached(hub_name.repository, hub_name.tag, needed);
  if (!cached && !hub_name.alias.empty()) cached = find_cached(hub_name.alias, hub_name.tag, needed);
  if (cached && (cached->complete || hub_is_offline())) return cached->path;
  if (hub_is_offline()) {
    throw InputError(
        "HF_HUB_OFFLINE is set, and {} has no complete copy of {}; unset it to download the model",
        hub_cache_folder().string(), name);
  }
  try {
    return download_model(hub_name, needed, observer);
  } catch (const TransientError& error) {
    if (cached) return cached->path;  // As transformers does without a network.
    throw RunError("cannot download {}: {}; check the network and run again to resume", name, error.what());
  }
} catch (const fs::filesystem_error& error) {
  throw RunError("cannot use {} in the model cache: {}; set HF_HOME to a writable folder with room",
                 error.path1().string(), error.code().message());
}

}  // namespace wiremul
