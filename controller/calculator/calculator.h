#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "controller/scheduler/job.h"
#include "shared/tensor/matrix.h"

namespace wiremul {

struct ColumnNorms {
  std::vector<float> centre;   // The mean row, for a vocabulary head; otherwise empty.
  std::vector<float> mean;     // Of magnitudes, after centring.
  std::vector<float> largest;  // Likewise.
};

// A matrix and its column norms, which are taken at its first use and shared between copies.
// So make a new Weights whenever the values change, as for each view of the KV cache.
struct Weights {
  Matrix matrix;
  std::shared_ptr<std::optional<ColumnNorms>> norms = std::make_shared<std::optional<ColumnNorms>>();
};

// What a sum is for, which decides how finely its terms are rounded.
enum class Role {
  attention_input,   // Q, K and V.
  attention_output,  // The projection after attention.
  expansion,         // Up and gate projections.
  gelu_input,        // An up projection into GELU, which flattens its lower outputs.
  contraction,       // Down projections, and the mix of experts.
  attention,         // Scores, and the weighted sum of values.
  router,
  head,
  small,  // Norms, softmax denominators, RoPE and embeddings: few terms, kept to float precision.
};

struct DenseProduct {
  Weights weights;
  std::span<const float> inputs;
};

// out[i] gains left[i] * right[i]. An empty `right` stands for ones, as for a bias or a residual.
struct DiagonalProduct {
  std::span<const float> left;
  std::span<const float> right;
};

// out = the sum of all products. `out` may be one of this sum's own inputs, but not another sum's.
struct RealSum {
  Role role;
  std::vector<DenseProduct> dense;
  std::vector<DiagonalProduct> diagonal;
  std::span<float> out;
};

// All that a model knows of the network: it asks for real-valued sums that do not depend on each other.
class Calculator {
 public:
  virtual ~Calculator() = default;

  // Call it for each mapping that holds matrices: the model's files and its KV cache.
  virtual void share(const std::shared_ptr<const Mapping>& mapping) = 0;
  virtual void run(const JobLabel& label, std::span<const RealSum> sums) = 0;
};

}  // namespace wiremul
