// Junos's configuration database: one candidate that all sessions share, a lock, and a history of commits.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "shared/base/clock.h"
#include "soft_switch/netconf/config_tree.h"
#include "soft_switch/netconf/hardware.h"

namespace wiremul {

inline constexpr int kOldestRollback = 49;
// As set commands. A full TCAM takes under 1 MiB.
inline constexpr size_t kMaxConfigurationBytes = 8 << 20;

struct SessionUser {
  int session_id = 0;
  std::string user;
};

struct CommitRequest {
  bool check_only = false;
  std::string log;
  std::optional<std::chrono::seconds> confirm_within;
};

struct CommitRecord {
  std::string user;
  std::string client;
  std::chrono::system_clock::time_point time;
  std::string log;
  std::string comment;
};

// The tree as set commands, one a line.
std::string set_text(const ConfigTree& tree);

// Safe for many threads. What Junos would refuse throws RpcRefusal.
class ConfigDatabase {
 public:
  using Snapshot = std::shared_ptr<const ConfigTree>;

  // An initial configuration that would not commit is an InputError.
  ConfigDatabase(Hardware& hardware, std::string_view initial_configuration,
                 std::chrono::milliseconds confirm_minute);

  void lock(const SessionUser& login);
  void unlock(const SessionUser& login);
  // Unlocks, if the session holds the lock.
  void leave(const SessionUser& login);

  // Errors and warnings. The commands that were in order have taken effect.
  std::vector<RpcComplaint> load(const SessionUser& login, std::string_view commands);
  void roll_back(const SessionUser& login, int commits);
  // Any commit, even a check, confirms an earlier one.
  void commit(const SessionUser& login, const CommitRequest& request);

  Snapshot candidate();
  // Zero is the configuration in force.
  Snapshot committed(int commits_ago);
  // Newest first.
  std::vector<CommitRecord> history();

 private:
  struct Commit {
    CommitRecord record;
    std::string text;  // Far smaller than its tree.
  };
  struct PendingRollback {
    Clock::time_point deadline;
    Snapshot target;
  };

  void refuse_if_locked_out(const SessionUser& login) const;
  void release_lock();
  Snapshot recall(int commits_ago) const;
  void install_candidate(CommitRecord record);
  void roll_back_when_due(const std::stop_token& stop);

  Hardware& hardware_;
  const std::chrono::milliseconds confirm_minute_;
  std::mutex mutex_;
  std::condition_variable_any pending_changed_;
  Snapshot committed_ = std::make_shared<ConfigTree>();
  Snapshot candidate_ = committed_;
  std::deque<Commit> history_;
  std::optional<SessionUser> lock_holder_;
  std::optional<PendingRollback> pending_;
  std::jthread rollback_timer_;
};

}  // namespace wiremul
