#include "controller/junos/switch_session.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>
#include <thread>

#include "controller/junos/transcript.h"

namespace wiremul {
namespace {

using std::chrono::milliseconds;

// Enough to stage and probe the other switches, at up to 36 s a commit.
constexpr int kConfirmMinutes = 10;
constexpr int kConnectTries = 3;
constexpr std::string_view kTagPrefix = "wiremul change ";
constexpr std::string_view kLock = "<lock><target><candidate/></target></lock>";
constexpr std::string_view kUnlock = "<unlock><target><candidate/></target></unlock>";
constexpr std::string_view kHistory = "<get-commit-information/>";
// Reading a configuration takes as long as reading this many counters is allowed to.
constexpr size_t kConfigurationItems = 4000;

std::string get_configuration(std::string_view database) {
  return fmt::format(R"(<get-configuration database="{}" format="set"/>)", database);
}

CommitEntry newest_of(const std::vector<CommitEntry>& history) {
  return history.empty() ? CommitEntry{} : history.front();
}

[[noreturn]] void throw_not_locked(const RefusedRequest& refusal) {
  const std::string_view words = refusal.what();
  if (words.find("modified") != std::string_view::npos) {
    throw RunError("someone has uncommitted edits on it ({}); they must `commit` them or `rollback 0`",
                   words);
  }
  if (words.find("permission") != std::string_view::npos) {
    throw RunError("this user may not configure it ({}); give its login class that permission", words);
  }
  throw RunError("someone else holds its configuration lock ({}); wait for that user or wiremul run to end",
                 words);
}

}  // namespace

SwitchSession::SwitchSession(const SwitchEntry& entry, SwitchOptions options)
    : name_(entry.name), options_(std::move(options)), login_(entry, options_.pinned_keys) {
  connect();
}

// Closing frees the lock too, but the next run may start before the switch has noticed.
SwitchSession::~SwitchSession() {
  try {
    if (locked_ && netconf_) call(kUnlock, options_.patience / 10, OnInterrupt::go_on);
  } catch (const std::exception& error) {
    spdlog::debug("switch {}: {}", name_, error.what());
  }
}

// By default 30 s and 15 ms a counter, where a QFX5100 was seen to take 0.75 s and 3.1 ms.
milliseconds SwitchSession::read_limit(size_t items) const {
  return options_.patience + options_.patience * items / 2000;
}

// By default 2 minutes and 30 ms a statement, where a QFX5100 took 36 s for about 5,400.
milliseconds SwitchSession::commit_limit() const {
  return 4 * options_.patience + options_.patience * statements_ / 1000;
}

void SwitchSession::connect() {
  SshDeadline deadline(options_.patience, on_interrupt_);
  netconf_ = std::make_unique<NetconfSession>(login_.connect(deadline), deadline, options_.keep_alive);
  session_id_ = netconf_->id();
  edited_ = false;
}

void SwitchSession::reconnect() {
  const int old_session = session_id_;
  for (int tries = 1; !netconf_; ++tries) {
    try {
      connect();
    } catch (const ConnectionLost& error) {
      if (tries == kConnectTries) throw ConnectionLost("the connection dropped, and then: {}", error.what());
      std::this_thread::sleep_for(options_.patience / 100);
    }
  }
  if (!locked_) return;
  try {
    take_lock_back(old_session);
    const CommitEntry newest = newest_of(read_commits(call(kHistory, read_limit(0), on_interrupt_)));
    // In the middle of a change, confirm() and undo() judge the history themselves.
    if (tag_.empty() && newest != newest_) {
      throw RunError("the connection dropped, and {} has committed since; run again", newest.user);
    }
  } catch (...) {
    netconf_.reset();
    throw;
  }
}

// The switch may not know yet that our old session is dead, or may still be busy with its commit.
void SwitchSession::take_lock_back(int old_session) {
  const SshDeadline deadline(commit_under_way_ ? commit_limit() + options_.patience : options_.patience,
                             on_interrupt_);
  const SshDeadline grace = commit_under_way_.value_or(SshDeadline(options_.patience / 10, on_interrupt_));
  for (bool killed = false;; std::this_thread::sleep_for(options_.patience / 100)) {
    try {
      order(kLock);
      commit_under_way_.reset();
      return;
    } catch (const RefusedRequest& refusal) {
      const bool ours = refusal.session() == old_session;
      if ((!ours && refusal.session() != 0) || deadline.passed()) throw_not_locked(refusal);
      if (on_interrupt_ == OnInterrupt::stop) throw_if_interrupted();
      if (ours && grace.passed() && !std::exchange(killed, true)) {
        call(fmt::format("<kill-session><session-id>{}</session-id></kill-session>", old_session),
             read_limit(0), on_interrupt_);
      }
    }
  }
}

std::string SwitchSession::call(std::string_view request, milliseconds limit, OnInterrupt on_interrupt) {
  if (!netconf_) throw ConnectionLost("the connection dropped; run again");
  std::string reply;
  try {
    reply = netconf_->call(request, SshDeadline(limit, on_interrupt));
  } catch (const ConnectionLost&) {
    netconf_.reset();
    throw;
  }
  if (options_.transcript) {
    options_.transcript(
        fmt::format("# {}: {}\n{}\n", name_, request.substr(0, request.find('>') + 1), redact_reply(reply)));
  }
  return reply;
}

void SwitchSession::order(std::string_view request) {
  check_reply(call(request, commit_limit(), on_interrupt_));
}

std::string SwitchSession::read(std::string_view request, size_t items) {
  try {
    if (netconf_) return call(request, read_limit(items), on_interrupt_);
  } catch (const ConnectionLost& error) {
    spdlog::warn("switch {}: {}; reconnecting", name_, error.what());
  }
  reconnect();
  return call(request, read_limit(items), on_interrupt_);
}

Commands SwitchSession::committed() {
  return split_commands(read_set_text(read(get_configuration("committed"), kConfigurationItems)));
}

Commands SwitchSession::candidate() {
  return split_commands(
      read_set_text(call(get_configuration("candidate"), read_limit(kConfigurationItems), on_interrupt_)));
}

void SwitchSession::lock() {
  if (locked_) return;
  try {
    check_reply(read(kLock));
  } catch (const RefusedRequest& refusal) {
    throw_not_locked(refusal);
  }
  newest_ = newest_of(read_commits(call(kHistory, read_limit(0), on_interrupt_)));
  if (newest_.tentative && !newest_.log.starts_with(kTagPrefix)) {
    order(kUnlock);
    throw RunError(
        "a commit by {} is not confirmed yet, and ours would confirm it; wait until they `commit` again or "
        "it rolls back",
        newest_.user);
  }
  locked_ = true;
  if (!newest_.tentative) return;
  spdlog::warn("switch {}: undoing the unconfirmed commit of a run that died", name_);
  tag_ = newest_.log;
  undo();
}

void SwitchSession::load(std::span<const std::string> commands) {
  statements_ = commands.size();
  edited_ = true;
  try {
    order(fmt::format(R"(<load-configuration action="set" format="text"><configuration-set>{})"
                      "\n</configuration-set></load-configuration>",
                      escape_xml(fmt::format("{}", fmt::join(commands, "\n")))));
  } catch (const RefusedRequest& refusal) {
    throw RunError("it rejects our commands ({}); check the port names, and that it is a QFX with ELS",
                   refusal.what());
  }
}

void SwitchSession::send_commit(std::string_view arguments) {
  commit_under_way_.emplace(commit_limit(), OnInterrupt::go_on);
  const std::string reply = call(fmt::format("<commit-configuration>{}</commit-configuration>", arguments),
                                 commit_limit(), OnInterrupt::go_on);
  commit_under_way_.reset();
  try {
    check_reply(reply);
  } catch (const RefusedRequest& refusal) {
    throw RunError("the commit failed ({}); correct what that names, on the switch or in the TOML file",
                   refusal.what());
  }
  edited_ = false;
  newest_ = newest_of(read_commits(call(kHistory, read_limit(0), OnInterrupt::go_on)));
}

void SwitchSession::commit() {
  throw_if_interrupted();
  std::random_device random;
  tag_ = fmt::format("{}{:08x}{:08x}", kTagPrefix, random(), random());
  send_commit(
      fmt::format("<confirmed/><confirm-timeout>{}</confirm-timeout><log>{}</log>", kConfirmMinutes, tag_));
}

void SwitchSession::confirm() {
  if (newest_of(read_commits(read(kHistory))).log != tag_) {
    throw RunError("our commit was rolled back or overtaken before we could confirm it; run again");
  }
  send_commit(fmt::format("<log>{}</log>", tag_));
}

void SwitchSession::undo() {
  const OnInterrupt before = std::exchange(on_interrupt_, OnInterrupt::go_on);
  try {
    if (edited_ && netconf_) {
      try {
        order("<discard-changes/>");
      } catch (const ConnectionLost& error) {
        spdlog::debug("switch {}: {}", name_, error.what());  // That discards them too.
      }
    }
    edited_ = false;
    if (has_commit()) roll_back_our_commits();
  } catch (const Error& error) {
    // Whatever state that left, the next call starts from a new connection and a new lock.
    on_interrupt_ = before;
    netconf_.reset();
    locked_ = false;
    tag_.clear();
    throw RunError(
        "cannot undo our change: {}. The switch undoes an unconfirmed one itself within {} minutes; "
        "`wiremul switch remove` undoes any",
        error.what(), kConfirmMinutes);
  }
  on_interrupt_ = before;
  tag_.clear();
}

void SwitchSession::roll_back_our_commits() {
  const std::vector<CommitEntry> history = read_commits(read(kHistory));
  newest_ = newest_of(history);
  const auto is_ours = [&](const CommitEntry& commit) { return commit.log == tag_; };
  const auto ours = std::ranges::find_if_not(history, is_ours) - history.begin();
  if (ours == 0) {
    if (std::ranges::none_of(history, is_ours)) return;
    throw RunError("{} has committed since, or the switch has already rolled it back", newest_.user);
  }
  order(fmt::format(R"(<load-configuration rollback="{}"/>)", ours));
  send_commit("<log>wiremul undo</log>");
}

}  // namespace wiremul
