#pragma once

#include <libssh/libssh.h>

#include <optional>
#include <string>
#include <string_view>

#include "controller/junos/deadline.h"
#include "controller/junos/managed_switch.h"
#include "shared/base/handle.h"

namespace wiremul {

// An SSH connection to a host whose key has been checked. No libssh call on it blocks.
class SshSession {
 public:
  SshSession(const SwitchEntry& entry, const std::optional<PinnedKeys>& pinned, const SshDeadline& deadline);

  ssh_session get() const { return session_.get(); }
  // After ~/.ssh/config has had its say.
  std::string user_and_host() const;

  // Sleeps until the socket is ready, for one round at most.
  void wait(const SshDeadline& deadline, std::string_view awaited) const;
  // Repeats a libssh call for as long as it returns `again`.
  template <class Call>
  int finish(const SshDeadline& deadline, std::string_view awaited, int again, Call call) const {
    int result = again;
    while ((result = call()) == again) wait(deadline, awaited);
    return result;
  }
  [[noreturn]] void throw_lost() const;

 private:
  void set(ssh_options_e option, const void* value);
  std::string text_of(ssh_options_e option) const;
  unsigned port() const;
  void configure(const SwitchEntry& entry, bool pinned);
  void check_host_key(const SwitchEntry& entry, const std::optional<PinnedKeys>& pinned) const;

  Handle<ssh_session_struct, ssh_free> session_;
};

}  // namespace wiremul
