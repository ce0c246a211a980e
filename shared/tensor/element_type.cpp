#include "shared/tensor/element_type.h"

#include <array>

namespace wiremul {
namespace {

struct TypeFacts {
  std::string_view name;
  BlockShape block;
};

// In the order of ElementType.
constexpr auto kTypeFacts = std::to_array<TypeFacts>({
    {"F32", {1, 4}},
    {"F16", {1, 2}},
    {"BF16", {1, 2}},
    {"Q8_0", {32, 34}},
    {"Q4_0", {32, 18}},
    {"Q4_1", {32, 20}},
    {"Q5_0", {32, 22}},
    {"Q5_1", {32, 24}},
    {"Q2_K", {256, 84}},
    {"Q3_K", {256, 110}},
    {"Q4_K", {256, 144}},
    {"Q5_K", {256, 176}},
    {"Q6_K", {256, 210}},
    {"IQ4_NL", {32, 18}},
    {"MXFP4", {32, 17}},
    {"MXFP4 (split)", {32, 16}},
    {"I32", {1, 4}},
    {"I64", {1, 8}},
});
static_assert(kTypeFacts.size() == static_cast<size_t>(ElementType::i64) + 1);

}  // namespace

BlockShape block_shape(ElementType type) { return kTypeFacts.at(static_cast<size_t>(type)).block; }

std::string_view name_of(ElementType type) { return kTypeFacts.at(static_cast<size_t>(type)).name; }

}  // namespace wiremul
