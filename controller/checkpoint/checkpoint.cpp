#include "controller/checkpoint/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "controller/checkpoint/header_checks.h"
#include "controller/checkpoint/json_file.h"
#include "controller/checkpoint/model_file.h"

// No path is resolved here: in a Hugging Face cache each file is a symlink to a blob, far from its siblings.
namespace wiremul {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWholeName = "model.safetensors";
constexpr std::string_view kIndexName = "model.safetensors.index.json";

// True of a dangling symlink too, so that opening it reports the cause.
bool is_listed(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::shared_ptr<const Mapping> map_weights(const fs::path& path) {
  auto mapping = Mapping::of_file(path);
  if (as_characters(mapping->bytes()).starts_with("version https://git-lfs")) {
    throw InputError("{} is a Git LFS pointer, not the weights; run `git lfs pull` in its folder",
                     path.string());
  }
  return mapping;
}

ModelFile load_file(Checkpoint& checkpoint, const fs::path& path) {
  const auto bytes = checkpoint.files.emplace_back(map_weights(path))->bytes();
  return checkpoint.format == Checkpoint::Format::gguf ? parse_gguf(bytes, path.string())
                                                       : parse_safetensors(bytes, path.string());
}

InputError mismatched_parts(const fs::path& path, const std::string& problem) {
  return InputError("{} {}; fetch all of the model's files again, from one source", path.string(), problem);
}

void adopt_tensors(Checkpoint& checkpoint, ModelFile file, const fs::path& path) {
  checkpoint.tensors.merge(file.tensors);
  if (!file.tensors.empty()) {
    throw mismatched_parts(path, fmt::format("repeats tensor {}", in_quotes(file.tensors.begin()->first)));
  }
}

fs::path existing_part(const fs::path& path) {
  if (!is_listed(path)) throw mismatched_parts(path, "is missing");
  return path;
}

struct SplitPlace {
  int64_t index;
  int64_t files;
  int64_t tensors;
  bool operator==(const SplitPlace&) const = default;
};

SplitPlace split_place(const ModelFile& file) {
  const auto integer = [&](std::string_view key) -> int64_t {
    const auto found = file.metadata.find(key);
    const auto* value = found == file.metadata.end() ? nullptr : std::get_if<int64_t>(&found->second);
    return value ? *value : 0;
  };
  return {integer("split.no"), integer("split.count"), integer("split.tensors.count")};
}

std::string split_suffix(int64_t index, int64_t files) {
  return fmt::format("-{:05}-of-{:05}.gguf", static_cast<uint64_t>(index) + 1, files);
}

Checkpoint open_split_gguf(const fs::path& path, SplitPlace place) {
  const std::string suffix = split_suffix(place.index, place.files);
  if (!path.string().ends_with(suffix)) {
    throw InputError("{} is one of {} split files, which are found by name; give it back its ending, {}",
                     path.string(), place.files, suffix);
  }
  const std::string stem = path.string().substr(0, path.string().size() - suffix.size());
  Checkpoint checkpoint{.format = Checkpoint::Format::gguf, .path = stem + split_suffix(0, place.files)};
  for (place.index = 0; place.index < place.files; ++place.index) {
    const fs::path part = existing_part(stem + split_suffix(place.index, place.files));
    ModelFile file = load_file(checkpoint, part);
    if (split_place(file) != place)
      throw mismatched_parts(part, "belongs to another split, or another place in it");
    if (place.index == 0) checkpoint.metadata.swap(file.metadata);
    adopt_tensors(checkpoint, std::move(file), part);
  }
  if (std::ssize(checkpoint.tensors) != place.tensors) {
    throw mismatched_parts(path, fmt::format("and its other parts hold {} tensors instead of {}",
                                             checkpoint.tensors.size(), place.tensors));
  }
  return checkpoint;
}

Checkpoint open_gguf(const fs::path& path) {
  Checkpoint checkpoint{.format = Checkpoint::Format::gguf, .path = path};
  ModelFile file = load_file(checkpoint, path);
  if (const SplitPlace place = split_place(file); place.files > 1) return open_split_gguf(path, place);
  checkpoint.tensors = std::move(file.tensors);
  checkpoint.metadata = std::move(file.metadata);
  return checkpoint;
}

// Each shard's name, and the tensors that it should hold.
using ShardIndex = std::map<std::string, std::vector<std::string>>;

ShardIndex read_shard_index(const fs::path& path) {
  const nlohmann::json index = read_json_file(path);
  const auto weight_map = index.find("weight_map");
  if (weight_map == index.end() || !weight_map->is_object() || weight_map->empty()) {
    throw damaged_file(path.string(), "it has no weight_map");
  }
  ShardIndex shards;
  for (const auto& item : weight_map->items()) {
    if (!item.value().is_string())
      throw damaged_file(path.string(), "{} has no file name", in_quotes(item.key()));
    shards[item.value().get<std::string>()].push_back(item.key());
  }
  for (const auto& [name, tensors] : shards) {
    const fs::path shard = name;
    if (name.find('\0') != std::string::npos || shard.is_absolute() ||
        std::find(shard.begin(), shard.end(), "..") != shard.end()) {
      throw damaged_file(path.string(), "the shard {} is outside its folder", in_quotes(name));
    }
  }
  return shards;
}

Checkpoint open_shards(const fs::path& folder, const ShardIndex& shards) {
  Checkpoint checkpoint{.format = Checkpoint::Format::safetensors, .path = folder};
  for (const auto& [name, tensors] : shards) {
    const fs::path shard = existing_part(folder / name);
    ModelFile file = load_file(checkpoint, shard);
    for (const std::string& tensor : tensors) {
      if (file.tensors.contains(tensor)) continue;
      throw mismatched_parts(shard,
                             fmt::format("lacks tensor {}, which {} lists", in_quotes(tensor), kIndexName));
    }
    adopt_tensors(checkpoint, std::move(file), shard);
  }
  return checkpoint;
}

Checkpoint open_safetensors_file(const fs::path& path) {
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const std::string name = path.filename().string();
  if (name != kWholeName && is_listed(folder / kIndexName)) {
    const ShardIndex shards = read_shard_index(folder / kIndexName);
    if (shards.contains(name)) return open_shards(folder, shards);
  }
  return open_shards(folder, {{name, {}}});
}

InputError no_weights_in(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder, error)) files.insert(entry.path());
  if (error) return InputError("cannot read {}: {}; check the path", folder.string(), error.message());
  for (const fs::path& file : files) {
    if (file.extension() != ".gguf" && file.extension() != ".safetensors") continue;
    return InputError("{} has no {} or {}; name the model's file itself, such as {}", folder.string(),
                      kWholeName, kIndexName, file.string());
  }
  if (is_listed(folder / "pytorch_model.bin") || is_listed(folder / "pytorch_model.bin.index.json")) {
    return InputError(
        "{} has its weights only as pytorch_model.bin, a Python pickle; load the model in transformers and "
        "call save_pretrained, which writes safetensors",
        folder.string());
  }
  return InputError("{} has no {}; name a Hugging Face model folder or a GGUF file", folder.string(),
                    kWholeName);
}

}  // namespace

Checkpoint open_checkpoint(const fs::path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    if (is_listed(path / kWholeName)) return open_safetensors_file(path / kWholeName);
    if (is_listed(path / kIndexName)) return open_shards(path, read_shard_index(path / kIndexName));
    throw no_weights_in(path);
  }
  const auto mapping = map_weights(path);
  const std::string_view start = as_characters(mapping->bytes()).substr(0, 10);
  if (start.starts_with("GGUF") || path.extension() == ".gguf") return open_gguf(path);
  if (start.ends_with("{\"") || path.extension() == ".safetensors") return open_safetensors_file(path);
  throw InputError("{} is neither GGUF nor safetensors; name a GGUF file or a Hugging Face model folder",
                   path.string());
}

}  // namespace wiremul
