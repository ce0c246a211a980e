// The only file that knows MPI. It is a module of its own, so that no other run loads MPI's libraries.
// MPI's default error handler ends the job, so its calls need no checks.
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "controller/ranks/ranks.h"
#include "shared/base/clock.h"
#include "shared/base/process.h"

namespace wiremul {
namespace {

constexpr const char* kRerunMark = "WIREMUL_MPI_RERUN";

// mpirun may have bound this rank to one CPU, so the count is its parent's.
bool ranks_outnumber_cpus() {
  cpu_set_t allowed;
  return ::sched_getaffinity(::getppid(), sizeof allowed, &allowed) == 0 &&
         std::strtol(environment_text("OMPI_COMM_WORLD_LOCAL_SIZE").c_str(), nullptr, 10) >
             CPU_COUNT(&allowed);
}

bool uses_only_tcp() {
  const std::string transports = environment_text("OMPI_MCA_btl");
  return environment_text("OMPI_MCA_pml") == "ob1" && (transports == "self,tcp" || transports == "tcp,self");
}

// Sets Open MPI's parameters, and says which link they make it use.
std::string choose_link(MpiLink link) {
  // The ranks of a rerun need TCP too, to reach those that started them.
  const bool rerun = std::getenv(kRerunMark) != nullptr;
  const std::string local_ranks = environment_text("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (rerun || (link == MpiLink::tcp && !local_ranks.empty() &&
                local_ranks == environment_text("OMPI_COMM_WORLD_SIZE"))) {
    ::setenv("OMPI_MCA_btl", rerun ? "self,vader,tcp" : "self,tcp", rerun);
    ::setenv("OMPI_MCA_pml", "ob1", 0);
    if (!std::getenv("OMPI_MCA_btl_tcp_if_exclude")) ::setenv("OMPI_MCA_btl_tcp_if_include", "lo", 0);
  }
  if (uses_only_tcp()) return "TCP";
  std::string chosen;
  for (const std::string framework : {"pml", "btl"}) {
    const std::string value = environment_text(("OMPI_MCA_" + framework).c_str());
    if (!value.empty()) chosen.append(chosen.empty() ? "" : " ").append(framework).append("=").append(value);
  }
  return chosen.empty() ? "its default link" : chosen;
}

// MPI's own waits never sleep.
void wait_politely(MPI_Request request, void (*while_waiting)()) {
  using namespace std::chrono_literals;
  const auto start = Clock::now();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) {
    const auto waited = Clock::now() - start;
    if (waited < 1ms) {
      std::this_thread::yield();
    } else {
      while_waiting();
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 32, 20ms));
    }
  }
}

class MpiRanks final : public Ranks, MpiRival {
 public:
  MpiRanks(MpiLink link, void (*while_waiting)()) : link_(choose_link(link)), while_waiting_(while_waiting) {
    if (ranks_outnumber_cpus()) ::setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm_get_parent(&parent_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &local_size_);
    MPI_Comm_free(&machine);
  }

  // Finalizing waits for all ranks, and after a failure the others are not coming.
  ~MpiRanks() override {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  bool on_one_machine() const override { return local_size_ == size_; }
  MpiRival* rival() override { return this; }

  void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(own.data(), own.size(), MPI_BYTE, all.data(), own.size(), MPI_BYTE, MPI_COMM_WORLD,
                   &request);
    wait_politely(request, while_waiting_);
  }

  std::string link() const override { return link_; }
  void sum(std::span<int32_t> values) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), values.size(), MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
  }
  void sum(std::span<float> values) override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), values.size(), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }

  std::optional<double> rerun_over_shared_memory() override {
    // Only mpirun can start more ranks.
    if (!on_one_machine() || !uses_only_tcp() || !std::getenv("OMPI_COMM_WORLD_SIZE")) return std::nullopt;
    double figure = 0;
    if (rank_ == 0) {
      MPI_Comm children = spawn_rerun();
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Irecv(&figure, 1, MPI_DOUBLE, 0, 0, children, &request);
      wait_politely(request, while_waiting_);
      MPI_Comm_disconnect(&children);
    }
    return gather(figure).front();
  }

  bool is_rerun() const override { return parent_ != MPI_COMM_NULL; }

  void finish_rerun(double figure) override {
    if (rank_ == 0) MPI_Send(&figure, 1, MPI_DOUBLE, 0, 0, parent_);
    MPI_Comm_disconnect(&parent_);
  }

 private:
  MPI_Comm spawn_rerun() const {
    std::vector<std::string> words;
    std::ifstream command_line("/proc/self/cmdline");
    for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
    std::vector<char*> arguments(words.size());
    for (size_t index = 1; index < words.size(); ++index) arguments[index - 1] = words[index].data();

    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "map_by", "slot:OVERSUBSCRIBE");
    MPI_Info_set(info, "env", (std::string(kRerunMark) + "=1").c_str());
    MPI_Comm children = MPI_COMM_NULL;
    MPI_Comm_spawn(this_program().c_str(), arguments.data(), size_, info, 0, MPI_COMM_SELF, &children,
                   MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    return children;
  }

  std::string link_;
  void (*while_waiting_)();
  int rank_ = 0;
  int size_ = 0;
  int local_size_ = 0;
  MPI_Comm parent_ = MPI_COMM_NULL;
};

}  // namespace

Ranks* wiremul_join_mpi(MpiLink link, void (*while_waiting)()) { return new MpiRanks(link, while_waiting); }

}  // namespace wiremul
