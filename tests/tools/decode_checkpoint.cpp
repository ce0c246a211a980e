// decode_checkpoint MODEL FOLDER: prints a model's tensors and metadata as JSON, and decodes each tensor
// on each SIMD target into FOLDER/NAME.TARGET.npy.
#include <hwy/targets.h>

#include <nlohmann/json.hpp>

#include "controller/checkpoint/checkpoint.h"
#include "controller/checkpoint/npy.h"
#include "shared/base/error.h"
#include "shared/tensor/decode.h"

namespace wiremul {
namespace {

std::optional<Matrix> matrix_of(const Checkpoint& checkpoint, const std::string& name, const Tensor& tensor) {
  Matrix matrix{.data = tensor.bytes.data()};
  if (name.ends_with("_blocks")) {
    matrix.type = ElementType::mxfp4_split;
    matrix.scales = checkpoint.tensors.at(name.substr(0, name.rfind('_')) + "_scales").bytes.data();
    matrix.columns = 32 * tensor.shape.at(tensor.shape.size() - 2);
  } else if (tensor.type) {
    matrix.type = *tensor.type;
    matrix.columns = tensor.shape.at(tensor.shape.size() - 1);
  } else {
    return std::nullopt;
  }
  matrix.line_bytes = matrix.columns / block_shape(matrix.type).elements * block_shape(matrix.type).bytes;
  matrix.rows = tensor.bytes.size() / matrix.line_bytes;
  return matrix;
}

void write_decoded(const Matrix& matrix, const std::string& stem) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::vector<float> values(size_t{matrix.rows} * matrix.columns);
    decode_tile(matrix, {0, matrix.rows, 0, matrix.columns}, values.data(), matrix.columns);
    NpyWriter<float> file(fmt::format("{}.{}.npy", stem, hwy::TargetName(target)),
                          {matrix.rows, matrix.columns});
    file.write(values);
    file.commit();
  }
  hwy::SetSupportedTargetsForTest(0);
}

void describe_and_decode(const Checkpoint& checkpoint, const std::filesystem::path& folder) {
  nlohmann::json description;
  for (const auto& [key, value] : checkpoint.metadata) {
    description["metadata"][key] = std::visit([](const auto& held) { return nlohmann::json(held); }, value);
  }
  for (const auto& [name, tensor] : checkpoint.tensors) {
    description["tensors"][name] = {
        {"type", tensor.type_name}, {"shape", tensor.shape}, {"bytes", tensor.bytes.size()}};
    if (const auto matrix = matrix_of(checkpoint, name, tensor)) write_decoded(*matrix, folder / name);
  }
  fmt::print("{}\n", description.dump());
}

}  // namespace
}  // namespace wiremul

int main(int argc, char** argv) try {
  if (argc != 3) throw wiremul::InputError("usage: decode_checkpoint MODEL FOLDER");
  wiremul::describe_and_decode(wiremul::open_checkpoint(argv[1]), argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
