#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace wiremul {

class MpiRival;

// How MPI's own messages travel among the ranks of one machine, unless the user has told MPI.
enum class MpiLink { automatic, tcp };

// The processes that mpirun or Slurm started together. All of them make the same calls in the same order.
// If one leaves by an exception, the launcher ends the others.
class Ranks {
 public:
  // Loads and starts MPI, but only under a launcher: otherwise this process is the one rank. Call it once.
  static std::unique_ptr<Ranks> join(MpiLink link = MpiLink::automatic);
  virtual ~Ranks() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual bool on_one_machine() const = 0;
  // Every rank's bytes, which are equally many, in the order of ranks. Waiting leaves the CPU to others.
  virtual void gather_bytes(std::span<const std::byte> own, std::span<std::byte> all) = 0;

  template <class T>
  requires std::is_trivially_copyable_v<T> std::vector<T> gather(const T& own) {
    std::vector<T> all(size());
    gather_bytes(std::as_bytes(std::span(&own, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }
  void barrier() { gather(std::byte{}); }

  // Null without MPI.
  virtual MpiRival* rival() = 0;
};

// MPI's own all-reduce, to be timed beside ours. No result of wiremul's comes from it.
class MpiRival {
 public:
  virtual ~MpiRival() = default;

  virtual std::string link() const = 0;
  virtual void sum(std::span<int32_t> values) = 0;
  virtual void sum(std::span<float> values) = 0;

  // A process chooses its link once. So to time shared memory too, MPI starts a second set of ranks with
  // this same command line, which hand back one figure. Empty unless these ranks use TCP on one machine.
  virtual std::optional<double> rerun_over_shared_memory() = 0;
  virtual bool is_rerun() const = 0;
  virtual void finish_rerun(double figure) = 0;
};

// The one entry point of the module that links to MPI. The caller owns the result.
// Long waits call `while_waiting`, which may throw.
extern "C" Ranks* wiremul_join_mpi(MpiLink link, void (*while_waiting)());

}  // namespace wiremul
