#include <fmt/chrono.h>

#include <algorithm>

#include "soft_switch/netconf/rpc.h"

namespace wiremul {
namespace {

constexpr std::chrono::seconds kDefaultConfirmTimeout = std::chrono::minutes(10);
constexpr std::chrono::seconds kLongestConfirmTimeout = std::chrono::minutes(65535);
constexpr size_t kMaxCommitLog = 512;

void require_candidate(pugi::xml_node request, std::string_view role) {
  if (request_child(request_child(request, role), "candidate")) return;
  throw syntax_error(std::string(role), "syntax error, expecting <candidate/>");
}

void lock_configuration(RpcCall& call) { call.device.database.lock(call.login); }

void unlock_configuration(RpcCall& call) { call.device.database.unlock(call.login); }

// The standard spellings name their target, and answer <ok/>.
template <auto handler>
void on_candidate(RpcCall& call) {
  require_candidate(call.request, "target");
  handler(call);
  call.reply.append_child("ok");
}

void discard_changes(RpcCall& call) {
  call.device.database.roll_back(call.login, 0);
  call.reply.append_child("ok");
}

void load_configuration(RpcCall& call) {
  std::vector<RpcComplaint> complaints;
  if (call.request.attribute("rollback")) {
    call.device.database.roll_back(call.login, rollback_number(call.request));
  } else {
    const auto commands = request_argument(call.request, "configuration-set");
    if (!commands || call.request.attribute("action").value() != std::string_view("set")) {
      throw RpcRefusal(
          RpcComplaint{.message = "the soft switch loads only action=\"set\" with <configuration-set>",
                       .tag = "operation-not-supported"});
    }
    complaints = call.device.database.load(call.login, *commands);
  }
  pugi::xml_node results = call.reply.append_child("load-configuration-results");
  add_complaints(results, complaints);
  const auto errors = std::ranges::count(complaints, false, &RpcComplaint::warning);
  if (errors == 0) {
    results.append_child("ok");
  } else {
    add_text(results, "load-error-count", std::to_string(errors));
  }
}

CommitRequest read_commit_request(pugi::xml_node request, std::chrono::seconds timeout_unit) {
  if (request_child(request, "at-time"))
    throw syntax_error("at-time", "the soft switch commits only at once");
  CommitRequest commit{.check_only = !request_child(request, "check").empty(),
                       .log = request_argument(request, "log").value_or("")};
  if (commit.log.size() > kMaxCommitLog) {
    throw syntax_error("log", fmt::format("the log message is longer than {} bytes", kMaxCommitLog));
  }
  if (request_child(request, "confirmed")) {
    const auto timeout = request_argument(request, "confirm-timeout");
    commit.confirm_within =
        timeout ? timeout_unit * number_within(*timeout, 1, kLongestConfirmTimeout / timeout_unit)
                : kDefaultConfirmTimeout;
  }
  return commit;
}

void run_commit(RpcCall& call, const CommitRequest& commit) {
  pugi::xml_node results = call.reply.append_child("commit-results");
  try {
    call.device.database.commit(call.login, commit);
  } catch (const RpcRefusal& refusal) {
    add_complaints(results, refusal.complaints());
    return;
  }
  pugi::xml_node engine = results.append_child("routing-engine");
  engine.append_attribute("junos:style") = "normal";
  add_text(engine, "name", kRoutingEngineName);
  engine.append_child(commit.check_only ? "commit-check-success" : "commit-success");
  call.reply.append_child("ok");
}

void commit_configuration(RpcCall& call) {
  run_commit(call, read_commit_request(call.request, std::chrono::minutes(1)));
}

void standard_commit(RpcCall& call) {
  run_commit(call, read_commit_request(call.request, std::chrono::seconds(1)));
}

void validate_candidate(RpcCall& call) {
  require_candidate(call.request, "source");
  run_commit(call, {.check_only = true});
}

void get_commit_information(RpcCall& call) {
  pugi::xml_node information = call.reply.append_child("commit-information");
  int sequence = 0;
  for (const CommitRecord& record : call.device.database.history()) {
    pugi::xml_node entry = information.append_child("commit-history");
    add_text(entry, "sequence-number", std::to_string(sequence++));
    add_text(entry, "user", record.user);
    add_text(entry, "client", record.client);
    const std::time_t seconds = std::chrono::system_clock::to_time_t(record.time);
    add_text(entry, "date-time", fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(seconds)));
    entry.last_child().append_attribute("junos:seconds") = seconds;
    if (!record.comment.empty()) add_text(entry, "comment", record.comment);
    if (!record.log.empty()) add_text(entry, "log", record.log);
  }
}

}  // namespace

const RpcTable& configuration_rpcs() {
  static const RpcTable table = {
      {"lock", on_candidate<lock_configuration>},
      {"unlock", on_candidate<unlock_configuration>},
      {"lock-configuration", lock_configuration},
      {"unlock-configuration", unlock_configuration},
      {"load-configuration", load_configuration},
      {"discard-changes", discard_changes},
      {"commit-configuration", commit_configuration},
      {"commit", standard_commit},
      {"validate", validate_candidate},
      {"get-commit-information", get_commit_information},
  };
  return table;
}

}  // namespace wiremul
