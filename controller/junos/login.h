#pragma once

#include <map>
#include <optional>
#include <string>

#include "controller/junos/ssh_session.h"

namespace wiremul {

// Logs in to one switch, and remembers what was typed so that reconnecting asks nothing.
class SshLogin {
 public:
  SshLogin(SwitchEntry entry, std::optional<PinnedKeys> pinned);

  SshSession connect(SshDeadline& deadline);

 private:
  class Attempt;

  SwitchEntry entry_;
  std::optional<PinnedKeys> pinned_;
  std::optional<std::string> from_file_;      // Serves as the passphrase and as the password.
  std::map<std::string, std::string> typed_;  // By prompt.
};

}  // namespace wiremul
