#include "controller/scheduler/host_reference.h"

#include <algorithm>
#include <numeric>

#include "shared/base/interrupt.h"
#include "shared/terms/tiles.h"

namespace wiremul {
namespace {

void add_tile(const TermTile& tile, int64_t* outputs) {
  outputs += tile.first_output;
  for (uint32_t line = 0; line < tile.lines; ++line) {
    const int32_t* terms = tile.terms + line * tile.stride;
    if (tile.order == Order::row_major) {
      outputs[line] = std::accumulate(terms, terms + tile.length, outputs[line]);
    } else {
      for (uint32_t at = 0; at < tile.length; ++at) outputs[at] += terms[at];
    }
  }
}

}  // namespace

void HostReference::run(const Job& job, std::span<int64_t> results) {
  std::ranges::fill(results, 0);
  TermFormer former;
  for (const Sum& sum : job.sums) {
    throw_if_interrupted();
    for (const Addend& addend : sum.addends) {
      former.start(addend, {.outputs = sum.outputs, .rows = sum.rows.empty() ? nullptr : sum.rows.data()});
      while (const TermTile* tile = former.next()) {
        add_tile(*tile, results.data());
        if (observer_) observer_(*tile);
      }
    }
    results = results.subspan(sum.outputs);
  }
}

}  // namespace wiremul
