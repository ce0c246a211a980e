#include "controller/bench/round_trip.h"

#include <algorithm>
#include <array>
#include <random>

#include "controller/bench/bench.h"
#include "shared/base/clock.h"
#include "shared/base/error.h"

namespace wiremul {

double measure_round_trip(JobRunner& network, double seconds) {
  constexpr uint32_t kSide = 4;
  std::array<int32_t, size_t{kSide} * kSide> weights{};
  std::array<int32_t, kSide> inputs{};
  const Addend product{.weights = {.data = std::as_bytes(std::span(weights)).data(),
                                   .type = ElementType::i32,
                                   .rows = kSide,
                                   .columns = kSide,
                                   .line_bytes = sizeof inputs},
                       .inputs = std::as_bytes(std::span(inputs)).data()};
  const Job job{.label = {"matmul"}, .sums = {{.addends = {product}, .outputs = kSide}}};
  std::mt19937 random(1);
  const auto draw = [&] { return std::uniform_int_distribution(-7, 7)(random); };

  BenchFigure trips;
  for (const auto start = Clock::now(); seconds_since(start) < seconds;) {
    std::ranges::generate(weights, draw);
    std::ranges::generate(inputs, draw);
    std::array<int64_t, kSide> sums{};
    const auto sent = Clock::now();
    network.run(job, sums);
    trips.samples.push_back(seconds_since(sent));
    for (size_t at = 0; at < weights.size(); ++at)
      sums[at / kSide] -= int64_t{weights[at]} * inputs[at % kSide];
    if (sums != decltype(sums){})
      throw RunError("the network gave a wrong product; is pipeline.integrity off?");
  }
  return trips.median();
}

}  // namespace wiremul
