#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "shared/tensor/element_type.h"

namespace wiremul {

struct GgmlType {
  std::string_view name;
  BlockShape block;
  std::optional<ElementType> decoded_as;
};

// By its number in a GGUF file. Empty for a number that is retired, or newer than this program.
std::optional<GgmlType> find_ggml_type(uint32_t number);

}  // namespace wiremul
