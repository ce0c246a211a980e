#include "controller/junos/netconf_session.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <utility>

#include "controller/junos/replies.h"

namespace wiremul {
namespace {

constexpr size_t kChannelBlock = 32768;
constexpr std::chrono::milliseconds kShortWait = std::chrono::seconds(1);

}  // namespace

NetconfSession::NetconfSession(SshSession ssh, const SshDeadline& deadline,
                               std::chrono::milliseconds keep_alive)
    : ssh_(std::move(ssh)), last_request_(Clock::now()) {
  open_channel(deadline);
  // Offering 1.0 alone, in its standard and its old Junos spelling, rules out chunked framing.
  send(fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?><hello xmlns="{0}"><capabilities>)"
                   "<capability>urn:ietf:params:netconf:base:1.0</capability><capability>{0}</capability>"
                   "</capabilities></hello>",
                   kBaseNamespace),
       deadline);
  id_ = read_session_id(receive(deadline, "NETCONF's hello"));
  keeper_ =
      std::jthread([this, keep_alive](const std::stop_token& stop) { this->keep_alive(stop, keep_alive); });
}

NetconfSession::~NetconfSession() {
  keeper_ = {};
  try {
    if (!broken_) send_request("<close-session/>", SshDeadline(kShortWait, OnInterrupt::go_on));
  } catch (const std::exception&) {
    return;  // The connection closes either way.
  }
}

void NetconfSession::open_channel(const SshDeadline& deadline) {
  channel_ = ssh_channel_new(ssh_.get());
  const auto works = [&](auto call) { return ssh_.finish(deadline, "NETCONF", SSH_AGAIN, call) == SSH_OK; };
  if (channel_ != nullptr && works([&] { return ssh_channel_open_session(channel_); }) &&
      works([&] { return ssh_channel_request_subsystem(channel_, "netconf"); })) {
    return;
  }
  if (ssh_is_connected(ssh_.get()) == 0) ssh_.throw_lost();
  throw RunError(
      "it accepts the login but offers no NETCONF; commit `set system services netconf ssh` on it");
}

void NetconfSession::send(std::string_view message, const SshDeadline& deadline) {
  const std::string framed = frame_message(message);
  broken_ = true;  // Nothing can follow half a message.
  for (std::string_view rest = framed; !rest.empty();) {
    const int written = ssh_channel_write(channel_, rest.data(), std::min(rest.size(), kChannelBlock));
    if (written == SSH_ERROR) ssh_.throw_lost();
    if (written > 0) {
      rest.remove_prefix(written);
    } else if (ssh_channel_window_size(channel_) == 0) {
      ssh_.wait(deadline, "the switch to read our request");
    } else {
      deadline.check("the switch to read our request");
    }
  }
  broken_ = false;
}

void NetconfSession::send_request(std::string_view request, const SshDeadline& deadline) {
  send(fmt::format(R"(<rpc xmlns="{}" message-id="{}">{}</rpc>)", kBaseNamespace, ++requests_, request),
       deadline);
  last_request_ = Clock::now();
}

std::optional<std::string> NetconfSession::receive_now() {
  std::array<char, kChannelBlock> block;
  while (true) {
    if (auto message = reader_.next()) return message;
    const int length = ssh_channel_read_nonblocking(channel_, block.data(), block.size(), 0);
    if (length > 0) {
      reader_.feed({block.data(), static_cast<size_t>(length)});
    } else if (length == SSH_ERROR || length == SSH_EOF || ssh_channel_is_closed(channel_) != 0 ||
               ssh_channel_is_eof(channel_) != 0) {
      broken_ = true;
      ssh_.throw_lost();
    } else {
      return std::nullopt;
    }
  }
}

std::string NetconfSession::receive(const SshDeadline& deadline, std::string_view awaited) {
  while (true) {
    if (auto message = receive_now()) return std::move(*message);
    ssh_.wait(deadline, awaited);
  }
}

std::string NetconfSession::call(std::string_view request, const SshDeadline& deadline) {
  const std::scoped_lock lock(mutex_);
  if (broken_) ssh_.throw_lost();
  send_request(request, deadline);
  const std::string awaited =
      fmt::format("the reply to {}>", request.substr(0, request.find_first_of(" />")));
  // Replies come in order. Earlier ones answer a keep-alive, or a call that was interrupted.
  std::string reply;
  for (; replies_ < requests_; ++replies_) reply = receive(deadline, awaited);
  return reply;
}

// Reading answers the server's own probes, and a request resets the idle timeout of a login class.
void NetconfSession::keep_alive(const std::stop_token& stop, std::chrono::milliseconds interval) {
  std::condition_variable_any pause;
  std::unique_lock lock(mutex_);
  try {
    while (!pause.wait_for(lock, stop, std::min(interval, kShortWait),
                           [&] { return stop.stop_requested() || broken_; })) {
      while (replies_ < requests_ && receive_now()) ++replies_;
      if (replies_ < requests_) continue;
      if (receive_now()) broken_ = true;  // Nobody asked for it, so later replies would be out of step.
      if (broken_ || Clock::now() - last_request_ < interval) continue;
      send_request("<get-system-uptime-information/>", SshDeadline(kShortWait, OnInterrupt::go_on));
    }
  } catch (const RunError&) {
    broken_ = true;
  }
}

}  // namespace wiremul
