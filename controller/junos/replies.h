// What the replies of Junos say. Each reader throws RefusedRequest if the reply holds an error.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "controller/junos/managed_switch.h"
#include "shared/base/error.h"

namespace wiremul {

// The switch's own words, without its warnings.
class RefusedRequest : public RunError {
 public:
  RefusedRequest(const std::string& messages, int session) : RunError("{}", messages), session_(session) {}

  // The session that holds the lock, or 0.
  int session() const { return session_; }

 private:
  int session_;
};

struct CommitEntry {
  std::string time;
  std::string user;
  std::string log;
  bool tentative = false;  // Made by `commit confirmed`. If it is the newest, its rollback is pending.

  bool operator==(const CommitEntry&) const = default;
};

// What LLDP sees at the other end of a port's cable.
struct Neighbour {
  std::string port;
  std::string chassis;
  std::string system_name;
};

using VlanMembers = std::map<std::string, std::vector<std::string>>;

int read_session_id(std::string_view hello);
void check_reply(std::string_view reply);
SwitchIdentity read_identity(std::string_view reply);
std::string read_set_text(std::string_view reply);
// The newest first.
std::vector<CommitEntry> read_commits(std::string_view reply);
SwitchCounters read_counters(std::string_view reply);
std::vector<PortStatus> read_ports(std::string_view reply);
VlanMembers read_vlan_members(std::string_view reply);
std::vector<Neighbour> read_neighbours(std::string_view reply);

}  // namespace wiremul
