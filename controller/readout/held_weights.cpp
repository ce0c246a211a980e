#include "controller/readout/held_weights.h"

#include <algorithm>
#include <array>
#include <bit>

#include "shared/base/error.h"
#include "shared/wire/address.h"

namespace wiremul {

static_assert(kLongestHeldSide * kWeightPlanes <= UINT16_MAX);

HeldWeights::HeldWeights(const Config& config, uint32_t rows, uint32_t columns,
                         std::span<const int64_t> weights)
    : layout_{.encoding = config.pipeline.encoding,
              .folded = config.pipeline.encoding == EncodingKind::length},
      columns_(columns),
      rows_(rows) {
  const int room = std::max(0, config.network.tcam_terms - kTermsAroundWeights);
  int terms = 0;
  uint32_t rows_that_fit = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    for (uint32_t column = 0; column < columns; ++column) {
      const int64_t weight = weights[size_t{row} * columns + column];
      if (weight < -kLargestHeldWeight || weight > kLargestHeldWeight) {
        throw InputError(
            "W[{0},{1}] is {2}, and a switch holds weights from -{3} to {3}; scale W down, or leave out "
            "--weights switch",
            row, column, weight, kLargestHeldWeight);
      }
      terms += std::popcount(static_cast<uint32_t>(std::abs(weight)));
      if (weight != 0 && terms <= room) rows_[row].push_back({column, static_cast<int32_t>(weight)});
    }
    if (terms <= room) ++rows_that_fit;
  }
  if (terms > room) {
    throw InputError(
        "W needs {} TCAM terms, one for each set bit of a weight's magnitude, and one commit holds {} with "
        "network.tcam_terms at {}; its first {} rows would fit, or {} weights of -1 or 1",
        terms, room, config.network.tcam_terms, rows_that_fit, room);
  }
  plan_ = plan_weighted_network(config, make_terms());
}

std::vector<FilterTerm> HeldWeights::make_terms() {
  std::vector<FilterTerm> terms;
  for (uint32_t row = 0; row < rows(); ++row) {
    for (const auto [column, value] : rows_[row]) {
      for (uint32_t plane = 0; plane < kWeightPlanes; ++plane) {
        if ((std::abs(value) >> plane & 1) == 0) continue;
        const std::string counter =
            fmt::format("wiremul-y{:04}-{}{}", row, value < 0 ? "minus" : "plus", 1 << plane);
        if (std::ranges::count(counters_, counter, &Counter::name) == 0)
          counters_.push_back({row, (value < 0 ? -1 : 1) * (int64_t{1} << plane), counter});
        terms.push_back(
            {.name = fmt::format("wiremul-w{:04}-{:04}-{}", row, column, plane),
             .destination = MacPrefix{destination_of(kWeightedOutputBase + row * kWeightPlanes + plane)},
             .source = MacPrefix{source_of_input(column)},
             .counter = counter});
      }
    }
  }
  return terms;
}

int HeldWeights::tcam_terms() const {
  return tcam_terms_of(plan_.switches[plan_.routes.front().hops.front().switch_index]);
}

std::vector<HeldWeights::Pass> HeldWeights::passes_for(std::span<const int32_t> inputs) const {
  const int digit_bits = rules_of(layout_).digit_bits;
  std::vector<Pass> passes;
  for (int shift = 0; kLargestHeldInput >> shift != 0; shift += digit_bits) {
    std::array<Pass, 2> by_sign{Pass{int64_t{1} << shift, std::vector<int32_t>(columns_)},
                                Pass{-(int64_t{1} << shift), std::vector<int32_t>(columns_)}};
    for (uint32_t column = 0; column < columns_; ++column) {
      const bool negative = inputs[column] < 0;
      const int32_t digit = (std::abs(inputs[column]) >> shift) % (1 << digit_bits);
      by_sign[negative && !layout_.folded ? 1 : 0].values[column] =
          negative && layout_.folded ? -digit : digit;
    }
    for (Pass& pass : by_sign) {
      if (std::ranges::count(pass.values, 0) != columns_) passes.push_back(std::move(pass));
    }
  }
  return passes;
}

std::vector<Descriptor> HeldWeights::frames_of(int32_t value) const {
  std::vector<Descriptor> frames;
  encode_term(layout_, 0, value, frames);
  return frames;
}

int64_t HeldWeights::value_of(Tally counted) const {
  return decode_output(layout_, std::array{counted, Tally{}});
}

}  // namespace wiremul
