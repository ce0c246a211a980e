#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "shared/base/mapping.h"
#include "shared/tensor/element_type.h"

namespace wiremul {

struct Tensor {
  std::string type_name;            // As its format spells it, such as "BF16", "U8" or "IQ2_XS".
  std::optional<ElementType> type;  // Empty if it cannot be decoded: whoever needs it refuses it by name.
  std::vector<uint64_t> shape;      // Slowest axis first, as numpy has it, for GGUF too.
  std::span<const std::byte> bytes;
};

using MetadataValue = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>,
                                   std::vector<double>, std::vector<std::string>>;

// A model's tensors, mapped and checked against the sizes of their files.
struct Checkpoint {
  enum class Format { safetensors, gguf };

  Format format;
  std::filesystem::path path;  // The folder that holds config.json, or the first GGUF file.
  std::vector<std::shared_ptr<const Mapping>> files;
  std::map<std::string, Tensor, std::less<>> tensors;
  std::map<std::string, MetadataValue, std::less<>> metadata;  // GGUF only.
};

// `path` is a GGUF file (any one of a split set) or a Hugging Face folder (whole or sharded safetensors).
Checkpoint open_checkpoint(const std::filesystem::path& path);

}  // namespace wiremul
