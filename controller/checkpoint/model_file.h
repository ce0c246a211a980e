#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "controller/checkpoint/checkpoint.h"

namespace wiremul {

// One file of a checkpoint. Its tensors point into the bytes that it was parsed from.
struct ModelFile {
  decltype(Checkpoint::tensors) tensors;
  decltype(Checkpoint::metadata) metadata;
};

// `name` is for messages.
ModelFile parse_gguf(std::span<const std::byte> file, const std::string& name);
ModelFile parse_safetensors(std::span<const std::byte> file, const std::string& name);

// `length` bytes from `offset` on, which must lie inside `data`.
std::span<const std::byte> tensor_bytes(std::span<const std::byte> data, uint64_t offset, uint64_t length,
                                        const std::string& tensor, const std::string& name);
void refuse_overlaps(const ModelFile& file, const std::string& name);

}  // namespace wiremul
