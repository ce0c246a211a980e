#include "soft_switch/netconf/database.h"

#include <algorithm>
#include <utility>

#include "shared/base/error.h"
#include "shared/netconf/read_config.h"

namespace wiremul {
namespace {

constexpr size_t kMaxCommitErrors = 100;

SwitchConfig check_out(const ConfigTree& tree) {
  ConfigReading reading = read_config(tree.commands());
  if (reading.faults.empty()) return std::move(reading.config);
  reading.faults.resize(std::min(reading.faults.size(), kMaxCommitErrors));
  std::vector<RpcComplaint> complaints;
  complaints.reserve(reading.faults.size() + 1);
  for (const ConfigFault& fault : reading.faults) {
    complaints.push_back({.message = fault.message, .tag = "invalid-value", .path = fault.path});
  }
  complaints.push_back({.message = "configuration check-out failed"});
  throw RpcRefusal(std::move(complaints));
}

std::vector<Words> split_or_refuse(std::string_view text) {
  try {
    return split_commands(text);
  } catch (const Error& error) {
    throw syntax_error({}, fmt::format("syntax error: {}", error.what()));
  }
}

}  // namespace

std::string set_text(const ConfigTree& tree) {
  std::string text;
  for (const Words& command : tree.commands()) (text += join_words(command)) += '\n';
  return text;
}

ConfigDatabase::ConfigDatabase(Hardware& hardware, std::string_view initial_configuration,
                               std::chrono::milliseconds confirm_minute)
    : hardware_(hardware), confirm_minute_(confirm_minute) {
  try {
    for (const RpcComplaint& complaint : load({}, initial_configuration)) {
      if (!complaint.warning) throw RpcRefusal(complaint);
    }
    install_candidate({.user = "root", .client = "other"});
  } catch (const RpcRefusal& refusal) {
    const RpcComplaint& first = refusal.complaints().front();
    const std::string& place = first.path.empty() ? first.bad_element : first.path;
    throw InputError("the soft switch's initial configuration is refused: {}{}; correct its set commands",
                     first.message, place.empty() ? "" : " at " + place);
  }
  rollback_timer_ = std::jthread([this](const std::stop_token& stop) { roll_back_when_due(stop); });
}

void ConfigDatabase::lock(const SessionUser& login) {
  const std::scoped_lock guard(mutex_);
  refuse_if_locked_out(login);
  if (lock_holder_) {
    throw RpcRefusal(RpcComplaint{.message = "configuration database is already locked by this session",
                                  .tag = "lock-denied"});
  }
  if (candidate_ != committed_ && candidate_->commands() != committed_->commands()) {
    throw RpcRefusal(RpcComplaint{.message = "configuration database modified", .tag = "lock-denied"});
  }
  lock_holder_ = login;
}

void ConfigDatabase::unlock(const SessionUser& login) {
  const std::scoped_lock guard(mutex_);
  refuse_if_locked_out(login);
  if (!lock_holder_) throw RpcRefusal(RpcComplaint{.message = "configuration database is not locked"});
  release_lock();
}

void ConfigDatabase::leave(const SessionUser& login) {
  const std::scoped_lock guard(mutex_);
  if (lock_holder_ && lock_holder_->session_id == login.session_id) release_lock();
}

std::vector<RpcComplaint> ConfigDatabase::load(const SessionUser& login, std::string_view commands) {
  const std::scoped_lock guard(mutex_);
  refuse_if_locked_out(login);
  auto edited = std::make_shared<ConfigTree>(*candidate_);
  std::vector<RpcComplaint> complaints = edited->load(split_or_refuse(commands));
  if (edited->listed_bytes() > kMaxConfigurationBytes) {
    throw RpcRefusal(RpcComplaint{
        .message =
            fmt::format("configuration database size limit of {} bytes exceeded", kMaxConfigurationBytes),
        .tag = "too-big"});
  }
  candidate_ = std::move(edited);
  return complaints;
}

void ConfigDatabase::roll_back(const SessionUser& login, int commits) {
  const std::scoped_lock guard(mutex_);
  refuse_if_locked_out(login);
  candidate_ = recall(commits);
}

void ConfigDatabase::commit(const SessionUser& login, const CommitRequest& request) {
  const std::scoped_lock guard(mutex_);
  refuse_if_locked_out(login);
  if (request.check_only) {
    check_out(*candidate_);
    history_.front().record.comment.clear();
    pending_.reset();
  } else {
    Snapshot last_confirmed = pending_ ? pending_->target : committed_;
    install_candidate({.user = login.user, .client = "netconf", .log = request.log});
    if (const auto timeout = request.confirm_within) {
      history_.front().record.comment = fmt::format(
          "commit confirmed, rollback in {}mins", std::chrono::ceil<std::chrono::minutes>(*timeout).count());
      pending_ = {Clock::now() + confirm_minute_ * timeout->count() / 60, std::move(last_confirmed)};
    }
  }
  pending_changed_.notify_all();
}

ConfigDatabase::Snapshot ConfigDatabase::candidate() {
  const std::scoped_lock guard(mutex_);
  return candidate_;
}

ConfigDatabase::Snapshot ConfigDatabase::committed(int commits_ago) {
  const std::scoped_lock guard(mutex_);
  return recall(commits_ago);
}

std::vector<CommitRecord> ConfigDatabase::history() {
  const std::scoped_lock guard(mutex_);
  std::vector<CommitRecord> records;
  records.reserve(history_.size());
  for (const Commit& commit : history_) records.push_back(commit.record);
  return records;
}

void ConfigDatabase::refuse_if_locked_out(const SessionUser& login) const {
  if (!lock_holder_ || lock_holder_->session_id == login.session_id) return;
  throw RpcRefusal(
      RpcComplaint{.message = fmt::format("configuration database locked by:\n  {} (pid {})\n      exclusive",
                                          lock_holder_->user, lock_holder_->session_id),
                   .tag = "lock-denied",
                   .lock_holder = lock_holder_->session_id});
}

void ConfigDatabase::release_lock() {
  lock_holder_.reset();
  candidate_ = committed_;
}

ConfigDatabase::Snapshot ConfigDatabase::recall(int commits_ago) const {
  if (commits_ago == 0) return committed_;
  if (std::cmp_greater_equal(commits_ago, history_.size())) {
    throw RpcRefusal(RpcComplaint{.message = fmt::format("rollback {} does not exist", commits_ago)});
  }
  auto tree = std::make_shared<ConfigTree>();
  tree->load(split_commands(history_[commits_ago].text));
  return tree;
}

void ConfigDatabase::install_candidate(CommitRecord record) {
  hardware_.install(check_out(*candidate_));
  committed_ = candidate_;
  pending_.reset();
  record.time = std::chrono::system_clock::now();
  history_.push_front({std::move(record), set_text(*committed_)});
  if (history_.size() > kOldestRollback + 1) history_.pop_back();
}

void ConfigDatabase::roll_back_when_due(const std::stop_token& stop) {
  std::unique_lock guard(mutex_);
  while (!stop.stop_requested()) {
    if (!pending_) {
      pending_changed_.wait(guard, stop, [this] { return pending_.has_value(); });
    } else if (const auto deadline = pending_->deadline; Clock::now() < deadline) {
      pending_changed_.wait_until(guard, stop, deadline,
                                  [&] { return !pending_ || pending_->deadline != deadline; });
    } else {
      candidate_ = pending_->target;
      install_candidate({.user = "root", .client = "other"});
    }
  }
}

}  // namespace wiremul
