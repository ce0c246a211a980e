#include "allreduce/exchange.h"

#include <random>

#include "shared/base/error.h"
#include "shared/base/prefetch.h"

namespace wiremul::allreduce {
namespace {

using namespace std::chrono_literals;
using switchml::DataHeader;

constexpr Clock::duration kLeastPatience = 1ms;
constexpr Clock::duration kMostPatience = 100ms;
constexpr size_t kFetchedAhead = 4;

}  // namespace

Exchange::Exchange(const Options& options, Link& link)
    : options_(options),
      link_(link),
      membership_(options, link),
      first_id_(membership_.join()),
      flights_(options.window) {}

void Exchange::sum(WireTensor& tensor) {
  begin(tensor);
  while (unanswered_ != 0) {
    link_.flush();
    membership_.throw_if_cancelled();
    const std::span<const Datagram> datagrams = link_.receive();
    now_ = Clock::now();
    for (size_t index = 0, fetched = 0; index < datagrams.size(); ++index) {
      for (; fetched < std::min(index + kFetchedAhead, datagrams.size()); ++fetched)
        prefetch_bytes(datagrams[fetched].payload.data(), datagrams[fetched].payload.size());
      accept(datagrams[index]);
    }
    if (now_ - last_answer_ > options_.timeout) {
      membership_.explain_silence(
          id_of(std::find(answered_.begin(), answered_.end(), false) - answered_.begin()));
    }
    if (!datagrams.empty()) continue;
    const Clock::duration until_next = repeat_overdue();
    link_.flush();
    link_.wait(until_next);
  }
  first_number_ += answered_.size();
  ++calls_;
}

void Exchange::begin(WireTensor& tensor) {
  tensor_ = &tensor;
  blocks_ = tensor.blocks();
  scaled_ = tensor.is_scaled();
  lead_ = scaled_ ? std::clamp<size_t>(blocks_, 1, flights_.size()) : 1;
  unanswered_ = lead_ + blocks_;
  answered_.assign(unanswered_, false);
  // Scrambled, so that no mix of other calls adds up to the same.
  const uint64_t description = 2 * tensor.values() + scaled_;
  std::seed_seq{description, description >> 32}.generate(signature_.begin(), signature_.end());
  now_ = last_answer_ = Clock::now();
  for (size_t packet = 0; packet < std::min(flights_.size(), answered_.size()); ++packet)
    launch_if_ready(packet);
}

// A packet needs its slot to be free, and its block's exponents to be agreed.
void Exchange::launch_if_ready(size_t packet) {
  if (packet >= answered_.size() || (packet >= flights_.size() && !answered_[packet - flights_.size()]) ||
      (scaled_ && packet >= lead_ && !answered_[packet - lead_])) {
    return;
  }
  flight_of(packet) = {.packet = packet, .waiting = true, .sent = now_};
  send(packet);
}

void Exchange::send(size_t packet) {
  const uint64_t number = first_number_ + packet;
  std::byte* payload = link_.prepare(switchml::kFirstDataPort, switchml::data_bytes(options_.entries));
  std::byte* entries = payload + sizeof(DataHeader);
  store(payload, DataHeader::of(options_.entries, calls_, id_of(packet), number % flights_.size(),
                                number / flights_.size() % 2,
                                packet < blocks_ ? tensor_->propose(packet) : switchml::Exponents{}));
  if (packet >= lead_) {
    tensor_->encode(packet - lead_, entries);
  } else {
    std::memset(entries, 0, options_.entries * sizeof(int32_t));
    if (packet == 0) encode_integers(signature_.data(), signature_.size(), entries);
  }
  ++statistics_.packets;
}

void Exchange::accept(const Datagram& datagram) {
  if (datagram.switch_port != switchml::kFirstDataPort ||
      datagram.payload.size() < switchml::data_bytes(options_.entries)) {
    return;
  }
  const auto header = load<DataHeader>(datagram.payload.data());
  if (header.slot() >= flights_.size()) return;
  Flight& flight = flights_[header.slot()];
  const size_t packet = flight.packet;
  if (!flight.waiting || header.id != id_of(packet)) return;
  flight.waiting = false;
  answered_[packet] = true;
  --unanswered_;
  last_answer_ = now_;
  if (!flight.repeated) round_trip_ += (now_ - flight.sent - round_trip_) / 64;

  const std::byte* sums = &datagram.payload[sizeof header];
  if (packet == 0) check_signature(sums);
  if (packet < blocks_) tensor_->agree(packet, header.exponents);
  if (packet >= lead_) tensor_->decode(packet - lead_, sums);
  launch_if_ready(packet + flights_.size());
  if (scaled_ && lead_ != flights_.size()) launch_if_ready(packet + lead_);
}

void Exchange::check_signature(const std::byte* sums) const {
  decltype(signature_) total{};
  decode_integers(sums, total.size(), total.data());
  const uint32_t workers = options_.workers;
  if (std::ranges::equal(total, signature_, [=](uint32_t sum, uint32_t own) { return sum == own * workers; }))
    return;
  throw RunError("this rank sums {} {} values, and another does not; all {} must make the same calls",
                 tensor_->values(), scaled_ ? "float32" : "int32", workers);
}

// Returns the time until the next is due. Patience grows with silence, as a peer may only be late.
Clock::duration Exchange::repeat_overdue() {
  const Clock::duration patience =
      std::clamp(std::max(3 * round_trip_, (now_ - last_answer_) / 2), kLeastPatience, kMostPatience);
  Clock::time_point oldest = now_;
  for (Flight& flight : flights_) {
    if (!flight.waiting) continue;
    if (now_ - flight.sent >= patience) {
      flight.repeated = true;
      flight.sent = now_;
      send(flight.packet);
      ++statistics_.retransmissions;
    }
    oldest = std::min(oldest, flight.sent);
  }
  return oldest + patience - now_;
}

}  // namespace wiremul::allreduce
