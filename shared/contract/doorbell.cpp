#include "shared/contract/doorbell.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace wiremul {

// std::atomic::wait has no timeout, and its futex is private to one process.
void Doorbell::wait(std::chrono::nanoseconds longest) {
  const timespec timeout{longest.count() / std::nano::den, longest.count() % std::nano::den};
  ::syscall(SYS_futex, &armed_, FUTEX_WAIT, 1, &timeout);
  disarm();
}

void Doorbell::wake() {
  if (armed_.exchange(0) != 0) ::syscall(SYS_futex, &armed_, FUTEX_WAKE, 1);
}

}  // namespace wiremul
