#include "controller/checkpoint/model_file.h"

#include <algorithm>
#include <vector>

#include "controller/checkpoint/header_checks.h"

namespace wiremul {

std::span<const std::byte> tensor_bytes(std::span<const std::byte> data, uint64_t offset, uint64_t length,
                                        const std::string& tensor, const std::string& name) {
  if (offset > data.size() || length > data.size() - offset) {
    throw damaged_file(name, "it is truncated, since tensor {} takes {} bytes at offset {} of only {}",
                       in_quotes(tensor), length, offset, data.size());
  }
  return data.subspan(offset, length);
}

void refuse_overlaps(const ModelFile& file, const std::string& name) {
  std::vector<const std::pair<const std::string, Tensor>*> placed;
  for (const auto& entry : file.tensors) {
    if (!entry.second.bytes.empty()) placed.push_back(&entry);
  }
  std::ranges::sort(placed, {}, [](const auto* entry) { return entry->second.bytes.data(); });
  for (size_t i = 1; i < placed.size(); ++i) {
    const auto& [earlier_name, earlier] = *placed[i - 1];
    const auto& [later_name, later] = *placed[i];
    if (earlier.bytes.data() + earlier.bytes.size() > later.bytes.data()) {
      throw damaged_file(name, "tensors {} and {} overlap", in_quotes(earlier_name), in_quotes(later_name));
    }
  }
}

}  // namespace wiremul
