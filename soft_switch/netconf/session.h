#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "soft_switch/netconf/database.h"
#include "soft_switch/netconf/hardware.h"
#include "soft_switch/netconf/server.h"

namespace wiremul {

// What all sessions share.
struct JunosDevice {
  JunosDevice(ForwardingPlane& plane, const NetconfServerOptions& options)
      : host_name(options.host_name),
        hardware(plane, options.real_latencies),
        database(hardware, options.initial_configuration, options.confirm_minute) {}

  const std::string host_name;
  Hardware hardware;
  ConfigDatabase database;
  std::mutex sessions_mutex;
  std::map<int, std::function<void()>> hang_up_of_session;
};

// One client's messages and their answers, without framing or SSH. Its end releases its lock.
class ServerSession {
 public:
  // Another session's <kill-session> calls `hang_up`, on its own thread.
  ServerSession(JunosDevice& device, SessionUser login, std::function<void()> hang_up);
  ServerSession(const ServerSession&) = delete;
  ServerSession& operator=(const ServerSession&) = delete;
  ~ServerSession();

  std::string hello() const;
  static bool is_hello(std::string_view message);

  // An <rpc-reply>, whatever the message is.
  std::string answer(std::string_view message);
  // After <close-session>.
  bool closed() const { return closed_; }

 private:
  void kill(int session_id);

  JunosDevice& device_;
  const SessionUser login_;
  bool closed_ = false;
};

}  // namespace wiremul
