#include "allreduce/membership.h"

#include <fmt/format.h>

#include <random>
#include <thread>

#include "shared/base/error.h"

namespace wiremul::allreduce {
namespace {

using switchml::SessionKind;
using switchml::SessionMessage;

constexpr std::chrono::milliseconds kCallInterval{5};
constexpr std::chrono::seconds kTimeToExplain{1};

uint64_t draw_nonce() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

Membership::Membership(const Options& options, Link& link)
    : options_(options),
      link_(link),
      message_{.rank = static_cast<uint8_t>(options.rank),
               .workers = static_cast<uint8_t>(options.workers),
               .entries = options.entries,
               .window = options.window,
               .nonce = draw_nonce()} {}

uint32_t Membership::join() {
  if (options_.plain) return 0;
  std::optional<switchml::RankSet> present;
  for (const auto start = Clock::now(); Clock::now() - start < options_.timeout;) {
    const std::optional<SessionMessage> answer = call(SessionKind::join);
    if (!answer) continue;
    if (answer->kind == SessionKind::running) return answer->id;
    if (answer->kind == SessionKind::stranger) {
      throw InputError(
          "{} has no worker with this host's MAC and IP addresses; add a [[switchml.worker]] for it",
          switch_name());
    }
    if (answer->kind == SessionKind::wrong_rank) {
      throw InputError(
          "{} has this host as rank {} of {}, not {} of {}; change the job or the switch's workers",
          switch_name(), answer->rank, answer->workers, options_.rank, options_.workers);
    }
    present = answer->ranks | 1u << options_.rank;
    if (answer->roll_call == message_.roll_call) std::this_thread::sleep_for(kCallInterval);
    message_.roll_call = answer->roll_call;
  }
  if (!present) throw_no_answer();
  throw_missing(*present, "did not join", "start every rank, with the same workers, entries and window");
}

void Membership::explain_silence(uint32_t id) {
  if (options_.plain) {
    throw RunError(
        "no sum came back for {} s; check {} and every worker, as a plain job cannot ask who is missing",
        timeout_seconds(), switch_name());
  }
  message_.id = id;
  for (const auto start = Clock::now(); Clock::now() - start < kTimeToExplain;) {
    const std::optional<SessionMessage> answer = call(SessionKind::ask);
    if (!answer) continue;
    if (answer->kind == SessionKind::running && answer->id == id) {
      throw_missing(answer->ranks, "sent nothing", "see whether it died, or raise the timeout");
    }
    if (answer->kind == SessionKind::ended) {
      throw RunError("{} has restarted or taken another job; run one job on it at a time", switch_name());
    }
  }
  throw_no_answer();
}

void Membership::throw_if_cancelled() const {
  if (options_.cancel && *options_.cancel) throw RunError("the all-reduce was cancelled");
}

std::optional<SessionMessage> Membership::call(SessionKind kind) {
  throw_if_cancelled();
  message_.kind = kind;
  store(link_.prepare(switchml::kSessionPort, sizeof message_), message_);
  link_.flush();
  return await_answer();
}

// The latest, if several have come.
std::optional<SessionMessage> Membership::await_answer() {
  std::optional<SessionMessage> latest;
  for (const auto start = Clock::now(); !latest && Clock::now() - start < kCallInterval;) {
    const std::span<const Datagram> datagrams = link_.receive();
    if (datagrams.empty()) link_.wait(kCallInterval);
    for (const Datagram& datagram : datagrams) {
      if (datagram.switch_port != switchml::kSessionPort || datagram.payload.size() < sizeof message_)
        continue;
      const auto answer = load<SessionMessage>(datagram.payload.data());
      if (answer.nonce == message_.nonce) latest = answer;
    }
  }
  return latest;
}

void Membership::throw_no_answer() const {
  throw RunError("{} gave no answer for {} s; check that it is running, and the link to it", switch_name(),
                 timeout_seconds());
}

void Membership::throw_missing(switchml::RankSet present, std::string_view deed,
                               std::string_view cure) const {
  std::vector<int> missing;
  for (int rank = 0; rank < options_.workers; ++rank) {
    if (!(present >> rank & 1)) missing.push_back(rank);
  }
  if (missing.empty()) {
    throw RunError(
        "{} heard every rank, but no sum came back for {} s; check the link's MTU, or raise the timeout",
        switch_name(), timeout_seconds());
  }
  throw MissingRanks(fmt::format("rank{} {} {} for {} s; {}", missing.size() > 1 ? "s" : "",
                                 fmt::join(missing, ", "), deed, timeout_seconds(), cure),
                     missing);
}

std::string Membership::switch_name() const {
  return "the switch at " + options_.switch_ip + options_.shared_memory;
}

}  // namespace wiremul::allreduce
