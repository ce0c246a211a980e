#pragma once

#include <vector>

#include "allreduce/membership.h"
#include "allreduce/tensors.h"

namespace wiremul::allreduce {

// Streams tensors through the switch's slots, one packet in each at a time.
//
// Packets are numbered through the whole job. Number s uses slot s mod window, and that slot's sets in turn.
// A call starts with lead packets, which hold no values: the first describes the call, and those of a scaled
// tensor carry the exponents of the first blocks. After them, packet p holds block p - lead, and the
// exponents of block p.
class Exchange {
 public:
  // Joins the job.
  Exchange(const Options& options, Link& link);

  void sum(WireTensor& tensor);
  const Statistics& statistics() const { return statistics_; }

 private:
  struct Flight {
    size_t packet = 0;
    bool waiting = false;
    bool repeated = false;
    Clock::time_point sent;
  };

  void begin(WireTensor& tensor);
  void launch_if_ready(size_t packet);
  void send(size_t packet);
  void accept(const Datagram& datagram);
  void check_signature(const std::byte* sums) const;
  Clock::duration repeat_overdue();
  Flight& flight_of(size_t packet) { return flights_[(first_number_ + packet) % flights_.size()]; }
  uint32_t id_of(size_t packet) const { return first_id_ + first_number_ + packet; }

  const Options& options_;
  Link& link_;
  Membership membership_;
  uint32_t first_id_;
  uint64_t first_number_ = 0;  // Of this call.
  uint8_t calls_ = 0;
  std::vector<Flight> flights_;  // By slot.
  Clock::duration round_trip_{};
  Statistics statistics_;

  // This call's.
  WireTensor* tensor_ = nullptr;
  size_t blocks_ = 0;
  size_t lead_ = 0;
  bool scaled_ = false;
  std::array<int32_t, 16> signature_{};
  std::vector<bool> answered_;  // By packet.
  size_t unanswered_ = 0;
  Clock::time_point now_;
  Clock::time_point last_answer_;
};

}  // namespace wiremul::allreduce
