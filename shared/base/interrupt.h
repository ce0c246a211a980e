#pragma once

#include <atomic>

#include "shared/base/error.h"

namespace wiremul {

// Set by the handler of SIGINT and SIGTERM. Every long wait polls it, so that destructors run on Ctrl-C.
inline std::atomic<bool> interrupt_requested{false};

inline void throw_if_interrupted() {
  if (interrupt_requested.load(std::memory_order_relaxed)) throw RunError("interrupted");
}

}  // namespace wiremul
