#include "controller/model/architectures/tensor_reader.h"

#include <fmt/format.h>

#include "controller/model/lookups.h"
#include "shared/base/error.h"
#include "shared/tensor/decode.h"

namespace wiremul {
namespace {

Name with_suffix(const Name& name, const std::string& folder, const std::string& gguf) {
  return {name.folder + folder, name.gguf + gguf};
}

// The matrix that follows `index` others of its size.
Matrix stacked_matrix(Matrix first, uint64_t index) {
  const uint64_t bytes = index * first.lines() * first.line_bytes;
  first.data += bytes;
  if (first.scales != nullptr) first.scales += bytes / block_shape(first.type).bytes;
  return first;
}

}  // namespace

Name operator/(const Name& outer, const Name& inner) {
  return with_suffix(outer, "." + inner.folder, "." + inner.gguf);
}

Name operator/(const Name& outer, const std::string& inner) { return outer / Name{inner, inner}; }

TensorReader::TensorReader(const Checkpoint& checkpoint)
    : checkpoint_(checkpoint), is_gguf_(checkpoint.format == Checkpoint::Format::gguf) {}

std::string TensorReader::stored_name(const Name& name) const {
  if (is_gguf_) return name.gguf;
  for (const char* prefix : {"model.", "transformer."}) {
    if (checkpoint_.tensors.contains(prefix + name.folder)) return prefix + name.folder;
  }
  return name.folder;
}

bool TensorReader::has(const Name& name) const { return checkpoint_.tensors.contains(stored_name(name)); }

const Tensor& TensorReader::find(const std::string& stored) const {
  const auto found = checkpoint_.tensors.find(stored);
  if (found == checkpoint_.tensors.end()) {
    throw InputError("{} lacks the tensor {}; fetch or convert the model again", checkpoint_.path.string(),
                     stored);
  }
  return found->second;
}

uint64_t TensorReader::slowest_axis(const Name& name) const {
  const std::vector<uint64_t>& shape = find(stored_name(name)).shape;
  return shape.empty() ? 0 : shape.front();
}

const Tensor& TensorReader::take(const Name& name, const std::vector<uint64_t>& shape) {
  const std::string stored = stored_name(name);
  const Tensor& tensor = find(stored);
  if (tensor.shape != shape) {
    throw InputError(
        "{}: the tensor {} has the shape [{}], but the model's settings need [{}]; take both from one model",
        checkpoint_.path.string(), stored, fmt::join(tensor.shape, ", "), fmt::join(shape, ", "));
  }
  for (const uint64_t axis : shape) {
    if (axis >= 1 && axis <= kLargestSetting) continue;
    throw InputError("{}: the tensor {} has an axis of {}; the limits are 1 and {}",
                     checkpoint_.path.string(), stored, axis, kLargestSetting);
  }
  read_.insert(stored);
  return tensor;
}

void TensorReader::refuse_type(const Name& name) const {
  const std::string stored = stored_name(name);
  throw InputError(
      "{}: the tensor {} has the type {}, which is not supported; use another quantisation of the model",
      checkpoint_.path.string(), stored, find(stored).type_name);
}

Matrix TensorReader::take_matrix(const Name& name, const std::vector<uint64_t>& shape, Order order) {
  const std::optional<ElementType> type = find(stored_name(name)).type;
  if (!type || *type == ElementType::i32 || *type == ElementType::i64) refuse_type(name);
  const BlockShape block = block_shape(*type);
  const auto length = static_cast<uint32_t>(shape.back());
  const auto lines = static_cast<uint32_t>(shape.size() == 1 ? 1 : shape[shape.size() - 2]);
  return {.data = take(name, shape).bytes.data(),
          .type = *type,
          .order = order,
          .rows = order == Order::row_major ? lines : length,
          .columns = order == Order::row_major ? length : lines,
          .line_bytes = uint64_t{length} / block.elements * block.bytes};
}

Matrix TensorReader::take_split_mxfp4(const Name& name, uint64_t count, uint64_t outputs, uint64_t inputs) {
  const BlockShape block = block_shape(ElementType::mxfp4_split);
  const uint64_t blocks = (inputs + block.elements - 1) / block.elements;
  const auto bytes_of = [&](const std::string& suffix, const std::vector<uint64_t>& shape) {
    const Name part = with_suffix(name, suffix, suffix);
    const Tensor& tensor = take(part, shape);
    if (tensor.type_name != "U8") refuse_type(part);
    return tensor.bytes.data();
  };
  if (inputs % block.elements != 0) {
    throw InputError("{}: the {} inputs of {} are not whole MXFP4 blocks; convert the model again",
                     checkpoint_.path.string(), inputs, name.folder);
  }
  return {.data = bytes_of("_blocks", {count, outputs, blocks, block.bytes}),
          .scales = bytes_of("_scales", {count, outputs, blocks}),
          .type = ElementType::mxfp4_split,
          .rows = static_cast<uint32_t>(outputs),
          .columns = static_cast<uint32_t>(inputs),
          .line_bytes = blocks * block.bytes};
}

Matrix TensorReader::matrix(const Name& name, const MatrixShape& shape) {
  if (shape.order == Order::row_major) return take_matrix(name, {shape.outputs, shape.inputs}, shape.order);
  return take_matrix(name, {shape.inputs, shape.outputs}, shape.order);
}

std::vector<float> TensorReader::decode_line(const Name& name, const Matrix& matrix, uint32_t line) const {
  std::vector<float> values(matrix.line_length());
  decode_tile(matrix, {line, 1, 0, matrix.line_length()}, values.data(), values.size());
  if (!all_finite(values)) {
    throw InputError("{}: the tensor {} holds NaN or Inf; fetch the model again", checkpoint_.path.string(),
                     stored_name(name));
  }
  return values;
}

std::vector<float> TensorReader::vector(const Name& name, uint64_t size) {
  return decode_line(name, take_matrix(name, {size}, Order::row_major), 0);
}

std::vector<float> TensorReader::bias_of(const Name& name, uint64_t size, Bias bias) {
  if (bias == Bias::absent || (bias == Bias::if_stored && !has(name / "bias"))) return {};
  return vector(name / "bias", size);
}

Linear TensorReader::linear(const Name& name, const MatrixShape& shape, Bias bias) {
  return {{matrix(name / "weight", shape)}, bias_of(name, shape.outputs, bias)};
}

Norm TensorReader::norm(const Name& name, uint64_t size, double epsilon, Bias bias) {
  return {vector(name / "weight", size), bias_of(name, size, bias), epsilon};
}

std::vector<Linear> TensorReader::experts(const Name& name, uint64_t count, uint64_t outputs,
                                          uint64_t inputs) {
  Matrix weights;
  if (is_gguf_) {
    weights = take_matrix(name / "weight", {count, outputs, inputs}, Order::row_major);
  } else if (has(with_suffix(name, "_blocks", ""))) {
    weights = take_split_mxfp4(name, count, outputs, inputs);
  } else {
    weights = take_matrix(name, {count, inputs, outputs}, Order::column_major);
  }
  const Name bias_name = with_suffix(name, "_bias", ".bias");
  const Matrix biases = matrix(bias_name, {count, outputs});
  std::vector<Linear> experts;
  experts.reserve(count);
  for (uint32_t index = 0; index < count; ++index) {
    experts.push_back({{stacked_matrix(weights, index)}, decode_line(bias_name, biases, index)});
  }
  return experts;
}

void TensorReader::ignore(const Name& name) { read_.insert(stored_name(name)); }

void TensorReader::refuse_unread() const {
  for (const auto& [name, tensor] : checkpoint_.tensors) {
    if (read_.contains(name)) continue;
    throw InputError("{}: the model's settings have no place for the tensor {}; take both from one model",
                     checkpoint_.path.string(), name);
  }
}

Linear outputs_of(const Linear& linear, uint32_t first, uint32_t count) {
  Matrix matrix = linear.weights.matrix;
  matrix.data +=
      first * (matrix.order == Order::row_major ? matrix.line_bytes : block_shape(matrix.type).bytes);
  matrix.rows = count;
  const std::span<const float> bias = std::span(linear.bias).subspan(first, count);
  return {{matrix}, {bias.begin(), bias.end()}};
}

}  // namespace wiremul
