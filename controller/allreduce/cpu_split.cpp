#include "controller/allreduce/cpu_split.h"

#include <sched.h>
#include <spdlog/spdlog.h>

#include "shared/contract/stage.h"

namespace wiremul {

CpuSplit::CpuSplit(int ranks) {
  cpu_set_t allowed;
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  if (CPU_COUNT(&allowed) < 2 || CPU_COUNT(&allowed) > ranks) return;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus_.push_back(cpu);
  }
}

CpuSplit::~CpuSplit() {
  try {
    if (!cpus_.empty()) pin_this_thread(cpus_);
  } catch (const std::exception& error) {
    spdlog::warn("{}", error.what());
  }
}

void CpuSplit::move_to_switch_cpu() const {
  if (!cpus_.empty()) pin_this_thread(std::span(cpus_).last(1));
}

void CpuSplit::move_to_worker_cpus() const {
  if (!cpus_.empty()) pin_this_thread(std::span(cpus_).first(cpus_.size() - 1));
}

}  // namespace wiremul
