// One Junos switch, real or soft, over one NETCONF session. docs/junos.md says what is changed and refused.
//
//   ManagedSwitch sw(entry, options);
//   sw.stage(wanted, false);   // Checks, and commits what is missing in a way that undoes itself.
//   probe();                   // If this throws, the destructor puts the switch back.
//   sw.confirm();
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/config/config.h"
#include "shared/wire/switch_config.h"

namespace wiremul {

// For the embedded switch: with these, no SSH configuration, agent or known_hosts file is consulted.
struct PinnedKeys {
  std::string private_key;  // KeyPair::private_key.
  std::string host_key;     // "ssh-ed25519 AAAA...".
};

struct SwitchOptions {
  std::optional<PinnedKeys> pinned_keys;
  // Hears each reply, without secrets or other people's configuration, on the calling thread.
  std::function<void(std::string_view)> transcript;
  // The deadline of a small request. Those of counter reads and commits are multiples that grow with size.
  std::chrono::milliseconds patience = std::chrono::seconds(30);
  std::chrono::milliseconds keep_alive = std::chrono::seconds(30);
};

struct SwitchIdentity {
  std::string host_name;
  std::string model;
  std::string version;
};

struct Difference {
  std::vector<std::string> commands;  // The set and delete commands to load, in order.
  std::vector<std::string> replaced;  // The owner's statements that only a take-over may save and replace.
  std::vector<std::string> restored;  // The owner's statements that come back from an earlier take-over.

  bool empty() const { return commands.empty(); }
};

// Use each from one thread at a time. Errors begin with the switch's name.
class ManagedSwitch {
 public:
  // Connects and logs in, asking on the terminal if that takes a passphrase or a password.
  explicit ManagedSwitch(const SwitchEntry& entry, SwitchOptions options = {});
  // Abandons what is staged and not confirmed, also after Ctrl-C.
  ~ManagedSwitch();

  const std::string& name() const;
  SwitchIdentity identify();

  // What stage(wanted, true) would load. It takes no lock. An empty `wanted` gives what remove() would.
  Difference difference(const SwitchConfig& wanted);
  // Call it before sending any frame, on every run: it refuses a switch where that is unsafe. What differs
  // is committed such that the switch undoes it in ten minutes. Returns what was loaded, which is nothing if
  // all was there. If it throws, the switch is as it was. It holds the configuration lock until
  // destruction, which keeps other controllers off our counters.
  Difference stage(const SwitchConfig& wanted, bool take_over);
  // Throws as stage(wanted, false) would, as far as that can be told without a commit.
  void rehearse(const SwitchConfig& wanted);
  // Both do nothing unless a commit is staged.
  void confirm();
  void abandon();
  // Confirms all of them or, if one fails, puts all of them back.
  static void confirm_together(std::span<ManagedSwitch* const> switches);

  // Deletes our objects and puts back what a take-over saved.
  Difference remove();

  FilterCounters counters(std::string_view filter);
  // All of our filters, in one read.
  SwitchCounters counters();
  // In the order of `names`. A port that the switch does not have is an error.
  std::vector<PortStatus> ports(const std::vector<std::string>& names);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wiremul
