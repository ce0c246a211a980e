#pragma once

#include <optional>

#include "allreduce/link.h"
#include "shared/base/clock.h"
#include "shared/switchml/packet.h"

namespace wiremul::allreduce {

// A worker's side of the switch's sessions.
class Membership {
 public:
  Membership(const Options& options, Link& link);

  // Waits for all workers, and returns the session's first packet id.
  uint32_t join();
  // Asks the switch why this packet has no answer, and throws the reason.
  [[noreturn]] void explain_silence(uint32_t id);
  void throw_if_cancelled() const;

 private:
  std::optional<switchml::SessionMessage> call(switchml::SessionKind kind);
  std::optional<switchml::SessionMessage> await_answer();
  [[noreturn]] void throw_no_answer() const;
  [[noreturn]] void throw_missing(switchml::RankSet present, std::string_view deed,
                                  std::string_view cure) const;
  std::string switch_name() const;
  double timeout_seconds() const { return std::chrono::duration<double>(options_.timeout).count(); }

  const Options& options_;
  Link& link_;
  switchml::SessionMessage message_;
};

}  // namespace wiremul::allreduce
