#include "controller/checkpoint/ggml_types.h"

#include <map>

namespace wiremul {

std::optional<GgmlType> find_ggml_type(uint32_t number) {
  const auto decodable = [](ElementType type) { return GgmlType{name_of(type), block_shape(type), type}; };
  static const std::map<uint32_t, GgmlType> kTypes{
      {0, decodable(ElementType::f32)},
      {1, decodable(ElementType::f16)},
      {2, decodable(ElementType::q4_0)},
      {3, decodable(ElementType::q4_1)},
      {6, decodable(ElementType::q5_0)},
      {7, decodable(ElementType::q5_1)},
      {8, decodable(ElementType::q8_0)},
      {10, decodable(ElementType::q2_k)},
      {11, decodable(ElementType::q3_k)},
      {12, decodable(ElementType::q4_k)},
      {13, decodable(ElementType::q5_k)},
      {14, decodable(ElementType::q6_k)},
      {15, {"Q8_K", {256, 292}}},
      {16, {"IQ2_XXS", {256, 66}}},
      {17, {"IQ2_XS", {256, 74}}},
      {18, {"IQ3_XXS", {256, 98}}},
      {19, {"IQ1_S", {256, 50}}},
      {20, decodable(ElementType::iq4_nl)},
      {21, {"IQ3_S", {256, 110}}},
      {22, {"IQ2_S", {256, 82}}},
      {23, {"IQ4_XS", {256, 136}}},
      {24, {"I8", {1, 1}}},
      {25, {"I16", {1, 2}}},
      {26, {"I32", {1, 4}}},
      {27, {"I64", {1, 8}}},
      {28, {"F64", {1, 8}}},
      {29, {"IQ1_M", {256, 56}}},
      {30, decodable(ElementType::bf16)},
      {34, {"TQ1_0", {256, 54}}},
      {35, {"TQ2_0", {256, 66}}},
      {39, decodable(ElementType::mxfp4)},
      {40, {"NVFP4", {64, 36}}},
      {41, {"Q1_0", {128, 18}}},
  };
  const auto found = kTypes.find(number);
  if (found == kTypes.end()) return std::nullopt;
  return found->second;
}

}  // namespace wiremul
