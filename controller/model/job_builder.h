#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "controller/calculator/calculator.h"
#include "controller/model/transformer.h"

namespace wiremul {

// Inputs and outputs of one job, unless a single sum has more. It bounds the memory that a job needs.
inline constexpr size_t kJobFloats = size_t{1} << 20;

// Gathers sums that do not depend on each other. What they point to must last until run().
class JobBuilder {
 public:
  JobBuilder(Calculator& calculator, uint32_t layers) : calculator_(calculator), label_{.layers = layers} {}

  void enter_layer(uint32_t layer) { label_.layer = layer; }

  // The reference lasts until the next sum is added.
  RealSum& add(Role role, std::span<float> out);
  RealSum& add_projection(Role role, const Linear& linear, std::span<const float> inputs,
                          std::span<float> out);
  void add_dot_product(std::span<const float> left, std::span<const float> right, float& out);
  void add_total(std::span<const float> values, float& out);

  // Runs what was gathered, if anything. A result that is not finite is an InputError.
  void run(std::string_view operation);

 private:
  Calculator& calculator_;
  JobLabel label_;
  std::vector<RealSum> sums_;
  std::vector<std::vector<float>> ones_;  // Ever longer; earlier sums still point to the shorter ones.
};

// A view of floats in lines of `line_length`.
Matrix matrix_over(std::span<const float> values, uint32_t line_length, Order order);

}  // namespace wiremul
