#include "controller/readout/wiring.h"

#include <thread>

#include "shared/base/interrupt.h"

namespace wiremul {

void read_until_settled(const Wiring& wiring, const std::function<bool()>& read_finds_change,
                        const std::function<bool()>& is_complete) {
  const auto start = Clock::now();
  for (Clock::duration pause = std::chrono::microseconds(250);; pause *= 2) {
    const auto waited = Clock::now() - start;
    const bool changed = read_finds_change();
    // Foreign traffic could keep counters moving for ever.
    if (is_complete() || waited > (changed ? 10 : 1) * wiring.counter_lag) return;
    throw_if_interrupted();
    std::this_thread::sleep_for(std::min(pause, wiring.counter_lag / 4));
  }
}

}  // namespace wiremul
