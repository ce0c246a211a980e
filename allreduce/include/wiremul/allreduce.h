// All-reduce with a switch as the adder, on SwitchML's wire format.
//
//   wiremul::allreduce::Worker worker({.rank = rank, .workers = 4, .switch_ip = "10.0.0.254"});
//   worker.sum(gradients);
//
// Every failure is a std::runtime_error whose message names the cause and the cure.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace wiremul::allreduce {

struct Options {
  int rank = 0;
  int workers = 1;  // Up to 32.

  // Give one of these two: the switch's IPv4 address, or the file of a soft switch on this machine.
  std::string switch_ip{};
  std::string shared_memory{};
  // With switch_ip: the network interface to use, if the routing table should not choose.
  std::string interface {};

  // All workers of a job must agree on these.
  int entries = 256;  // In a packet: 64 or 256.
  int window = 128;   // Packets in flight: up to 4,096, or 256 through shared memory.
  int port = 4000;    // The worker's UDP port.
  // For a switch without wiremul's sessions, which must then be fresh and keep packets in order.
  bool plain = false;

  // How long to wait for the other workers, when joining and in a sum.
  std::chrono::milliseconds timeout{30'000};
  // Any wait fails soon after this turns true. It must outlive the worker.
  const std::atomic<bool>* cancel = nullptr;
};

// The switch answers, but has waited too long for `ranks`.
class MissingRanks : public std::runtime_error {
 public:
  MissingRanks(const std::string& message, std::vector<int> missing)
      : std::runtime_error(message), ranks(std::move(missing)) {}

  std::vector<int> ranks;
};

struct Statistics {
  uint64_t packets = 0;  // Sent for sums, retransmissions included.
  uint64_t retransmissions = 0;
};

// One rank of a job. Use it from one thread at a time; it starts none of its own.
class Worker {
 public:
  // Returns once all the job's workers have joined.
  explicit Worker(const Options& options);
  Worker(Worker&&) noexcept;
  Worker& operator=(Worker&&) noexcept;
  ~Worker();

  // Replaces each value by its sum over all workers, who get the same bits. All must make the same calls
  // in the same order, or all fail. After a failure the values are unspecified, and so the job is over.
  //
  // Integers wrap around. Floats are added in fixed point, with one scale for each packet's values: the
  // error is at most workers^2 * 2^-30 of the largest among those, plus float rounding. NaN and infinity
  // combine as in IEEE 754 and leave their neighbours alone.
  void sum(std::span<int32_t> values);
  void sum(std::span<float> values);

  Statistics statistics() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wiremul::allreduce
