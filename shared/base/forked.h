#pragma once

#include <functional>

namespace wiremul {

// Runs `work` in a copy of this process, which must have no other thread, and says whether that came to its
// end. DPDK starts only once in a process, so this is how a command tries several pipelines. Results return
// through a Mapping. After Ctrl-C the child is told, and waited for, since it may have a commit to take back.
bool run_forked(const std::function<void()>& work);

}  // namespace wiremul
