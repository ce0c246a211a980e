#pragma once

#include <set>
#include <string>
#include <vector>

#include "controller/model/architectures/settings.h"
#include "controller/model/transformer.h"

namespace wiremul {

// A name inside another: {"h.0", "blk.0"} / {"ln_1", "attn_norm"}.
Name operator/(const Name& outer, const Name& inner);
Name operator/(const Name& outer, const std::string& inner);

struct MatrixShape {
  uint64_t outputs;
  uint64_t inputs;
  Order order = Order::row_major;
};

enum class Bias { absent, present, if_stored };

// Views a checkpoint's tensors as matrices. One that is missing, has another shape or cannot be decoded is
// an InputError that names it. A folder's names may start with "model." or "transformer.".
class TensorReader {
 public:
  explicit TensorReader(const Checkpoint& checkpoint);

  bool has(const Name& name) const;
  uint64_t slowest_axis(const Name& name) const;

  Matrix matrix(const Name& name, const MatrixShape& shape);
  std::vector<float> vector(const Name& name, uint64_t size);
  // These add ".weight" and ".bias" to the name.
  Linear linear(const Name& name, const MatrixShape& shape, Bias bias);
  Norm norm(const Name& name, uint64_t size, double epsilon, Bias bias);

  // One for each expert, from tensors that hold them all. In a folder they may be MXFP4 blocks and scales.
  std::vector<Linear> experts(const Name& name, uint64_t count, uint64_t outputs, uint64_t inputs);

  // For tensors that some files carry and nothing needs.
  void ignore(const Name& name);
  // A tensor left over means that the file holds a different model from the one that was read.
  void refuse_unread() const;

 private:
  std::string stored_name(const Name& name) const;
  const Tensor& find(const std::string& stored) const;
  const Tensor& take(const Name& name, const std::vector<uint64_t>& shape);
  // The matrix of a tensor's last two axes, at index 0 of any others. A vector is one line.
  Matrix take_matrix(const Name& name, const std::vector<uint64_t>& shape, Order order);
  Matrix take_split_mxfp4(const Name& name, uint64_t count, uint64_t outputs, uint64_t inputs);
  std::vector<float> decode_line(const Name& name, const Matrix& matrix, uint32_t line) const;
  std::vector<float> bias_of(const Name& name, uint64_t size, Bias bias);
  [[noreturn]] void refuse_type(const Name& name) const;

  const Checkpoint& checkpoint_;
  bool is_gguf_;
  std::set<std::string> read_;
};

// Outputs [first, first + count) of a projection. Column-major weights must not be in blocks.
Linear outputs_of(const Linear& linear, uint32_t first, uint32_t count);

}  // namespace wiremul
