#include "shared/base/forked.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "shared/base/interrupt.h"

namespace wiremul {

bool run_forked(const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child < 0) throw RunError("cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    work();
    ::_exit(0);
  }
  int status = 0;
  for (bool told = false; ::waitpid(child, &status, WNOHANG) == 0;) {
    if (interrupt_requested && !std::exchange(told, true)) ::kill(child, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  throw_if_interrupted();
  return status == 0;
}

}  // namespace wiremul
