#include "controller/readout/read_cost.h"

#include <algorithm>
#include <vector>

#include "shared/wire/switch_config.h"

namespace wiremul {

size_t choose_read(std::span<const uint32_t> sizes, uint64_t counters) {
  const auto largest = std::ranges::max_element(sizes);
  if (counters > 3 * uint64_t{*largest}) return largest - sizes.begin();
  std::vector<double> least_seconds(counters + 1);
  size_t best = 0;
  for (size_t wanted = 1; wanted <= counters; ++wanted) {
    for (size_t read = 0; read < sizes.size(); ++read) {
      const double seconds =
          read_seconds(1, sizes[read]) + least_seconds[wanted - std::min<size_t>(wanted, sizes[read])];
      if (read != 0 && seconds >= least_seconds[wanted]) continue;
      least_seconds[wanted] = seconds;
      best = read;
    }
  }
  return best;
}

}  // namespace wiremul
