#pragma once

#include <vector>

namespace wiremul {

// A hosted switch does as much work as all ranks together. So where ranks would crowd it, it gets a CPU of
// its own, and they share the others. The calling thread gets all its CPUs back at the end.
class CpuSplit {
 public:
  explicit CpuSplit(int ranks);
  CpuSplit(const CpuSplit&) = delete;
  CpuSplit& operator=(const CpuSplit&) = delete;
  ~CpuSplit();

  void move_to_switch_cpu() const;
  void move_to_worker_cpus() const;

 private:
  std::vector<int> cpus_;  // Empty if there is nothing to split.
};

}  // namespace wiremul
