#pragma once

#include <memory>
#include <vector>

#include "shared/base/mapping.h"
#include "shared/contract/contract.h"

namespace wiremul {

// A worker's view of the controller's regions, each mapped when it is first needed.
class RegionView {
 public:
  explicit RegionView(const Contract& contract) : contract_(contract) {}

  // Null for a Ref to nowhere.
  template <class T>
  const T* at(Ref ref) {
    return reinterpret_cast<const T*>(address_of(ref));
  }

 private:
  struct Mapped {
    uint32_t generation = 0;
    std::shared_ptr<const Mapping> mapping;
  };

  const std::byte* address_of(Ref ref);

  const Contract& contract_;
  std::vector<Mapped> mapped_{kMaxRegions};
};

std::filesystem::path path_of_region(const Contract& contract, uint32_t region);

// The same addend with other addresses. `convert` gets each address and the bytes that it spans.
template <class To, class From, class Convert>
BasicAddend<To> with_addresses(const BasicAddend<From>& addend, Convert convert) {
  const BasicMatrix<From>& from = addend.weights;
  const BlockShape block = block_shape(from.type);
  const size_t matrix_bytes =
      from.lines() == 0
          ? 0
          : (from.lines() - 1) * from.line_bytes + size_t{from.line_length()} / block.elements * block.bytes;
  const size_t inputs = addend.kind == AddendKind::dense ? from.columns : from.rows;
  const size_t input_bytes = from.type == ElementType::i64 ? sizeof(int64_t) : sizeof(float);
  return {.kind = addend.kind,
          .weights = {.data = convert(from.data, matrix_bytes),
                      .scales = convert(from.scales, matrix_bytes / block.bytes),
                      .type = from.type,
                      .order = from.order,
                      .rows = from.rows,
                      .columns = from.columns,
                      .line_bytes = from.line_bytes},
          .inputs = convert(addend.inputs, inputs * input_bytes),
          .centre = convert(addend.centre, from.columns * sizeof(float)),
          .weight_scale = addend.weight_scale,
          .limb = addend.limb,
          .least = addend.least,
          .most = addend.most};
}

}  // namespace wiremul
