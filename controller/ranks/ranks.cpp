#include "controller/ranks/ranks.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "shared/base/interrupt.h"
#include "shared/base/process.h"

namespace wiremul {
namespace {

class OneRank final : public Ranks {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  bool on_one_machine() const override { return true; }
  void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) override {
    std::ranges::copy(own, all.begin());
  }
  MpiRival* rival() override { return nullptr; }
};

}  // namespace

std::unique_ptr<Ranks> Ranks::join(MpiLink link) {
  // Open MPI's mpirun sets the first, and srun either.
  if (!std::getenv("PMIX_RANK") && !std::getenv("PMI_RANK")) return std::make_unique<OneRank>();
  const auto path = programs_folder() / "wiremul-mpi.so";
  // Global, because Open MPI's plugins look for its symbols. It is never closed.
  void* module = ::dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = module ? ::dlsym(module, "wiremul_join_mpi") : nullptr;
  if (!entry)
    throw RunError("cannot load MPI: {}; build all of wiremul, with Open MPI installed", ::dlerror());
  return std::unique_ptr<Ranks>(
      reinterpret_cast<decltype(&wiremul_join_mpi)>(entry)(link, throw_if_interrupted));
}

}  // namespace wiremul
