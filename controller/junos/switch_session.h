#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "controller/junos/login.h"
#include "controller/junos/netconf_session.h"
#include "controller/junos/replies.h"
#include "controller/junos/statements.h"

namespace wiremul {

// A switch's lock and commits, across as many connections as it takes.
//
// A change is load(), commit(), then confirm() or undo(). Its commits carry a random tag in their log, so
// that the switch's own history says which of them happened, even if a reply was lost.
class SwitchSession {
 public:
  SwitchSession(const SwitchEntry& entry, SwitchOptions options);
  ~SwitchSession();

  // A request that changes nothing, so it is repeated on a new connection if the old one is lost.
  // `items` is about how many counters or statements the reply has.
  std::string read(std::string_view request, size_t items = 0);
  Commands committed();
  // Edits die with their connection, so this never reconnects.
  Commands candidate();

  void lock();
  void load(std::span<const std::string> commands);
  void commit();
  void confirm();
  // Takes back the current change from any point, confirm() included, unless someone has committed since.
  void undo();
  // Ends the current change for good.
  void keep() { tag_.clear(); }
  bool has_commit() const { return !tag_.empty(); }

 private:
  void connect();
  void reconnect();
  void take_lock_back(int old_session);
  std::string call(std::string_view request, std::chrono::milliseconds limit, OnInterrupt on_interrupt);
  void order(std::string_view request);
  void send_commit(std::string_view arguments);
  void roll_back_our_commits();
  std::chrono::milliseconds read_limit(size_t items) const;
  std::chrono::milliseconds commit_limit() const;

  const std::string name_;
  const SwitchOptions options_;
  SshLogin login_;
  std::unique_ptr<NetconfSession> netconf_;
  int session_id_ = 0;
  OnInterrupt on_interrupt_ = OnInterrupt::stop;
  bool locked_ = false;  // Then so is every later connection, before it is used.
  bool edited_ = false;
  size_t statements_ = 0;  // In the last load.
  std::string tag_;        // Set from just before a commit is sent until its change is kept or undone.
  CommitEntry newest_;     // As of the last time that we held the lock.
  std::optional<SshDeadline> commit_under_way_;
};

}  // namespace wiremul
