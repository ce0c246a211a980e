#include "soft_switch/netconf/server.h"

#include <gmock/gmock.h>

#include <list>
#include <thread>

#include "shared/base/error.h"
#include "shared/netconf/ssh_keys.h"
#include "soft_switch/netconf/connection.h"
#include "tests/unit/netconf_server/examples.h"
#include "tests/unit/netconf_server/fake_plane.h"

namespace wiremul {
namespace {

using testing::HasSubstr;

// A client that can stop after any step of a login.
class BareClient {
 public:
  explicit BareClient(const NetconfServer& server) {
    const unsigned port = server.port();
    const bool read_configuration = false;
    const int on = 1;
    ssh_options_set(ssh(), SSH_OPTIONS_PROCESS_CONFIG, &read_configuration);
    ssh_options_set(ssh(), SSH_OPTIONS_HOST, "127.0.0.1");
    ssh_options_set(ssh(), SSH_OPTIONS_PORT, &port);
    ssh_options_set(ssh(), SSH_OPTIONS_USER, "ann");
    ssh_options_set(ssh(), SSH_OPTIONS_NODELAY, &on);
    connected = ssh_connect(ssh()) == SSH_OK;
  }

  ssh_session ssh() { return ssh_.get(); }
  bool log_in(const KeyPair& key) {
    return ssh_userauth_publickey(ssh(), nullptr, import_private_key(key.private_key).get()) ==
           SSH_AUTH_SUCCESS;
  }
  bool open(const char* subsystem) {
    channel_ = ssh_channel_new(ssh());
    return ssh_channel_open_session(channel_) == SSH_OK &&
           ssh_channel_request_subsystem(channel_, subsystem) == SSH_OK;
  }
  void start(const KeyPair& key) {
    ASSERT_TRUE(log_in(key) && open("netconf"));
    EXPECT_THAT(receive(), HasSubstr("<session-id>"));
    send("<hello/>");
  }
  void send(const std::string& message) {
    const std::string framed = frame_message(message);
    ssh_channel_write(channel_, framed.data(), framed.size());
  }
  // Empty once the server has hung up.
  std::string receive() {
    std::string buffer(1 << 16, '\0');
    while (true) {
      if (auto message = reader_.next()) return *message;
      const int size = ssh_channel_read_timeout(channel_, buffer.data(), buffer.size(), 0, -1);
      if (size <= 0) return "";
      reader_.feed(std::string_view(buffer).substr(0, size));
    }
  }
  std::string call(const std::string& request) {
    send("<rpc>" + request + "</rpc>");
    return receive();
  }

  bool connected = false;

 private:
  Handle<ssh_session_struct, ssh_free> ssh_{ssh_new()};
  ssh_channel channel_ = nullptr;
  MessageReader reader_;
};

class OverSsh : public testing::Test {
 protected:
  FakePlane plane;
  KeyPair key = generate_key_pair();
  NetconfServerOptions options{.authorized_keys = {key.public_key}};
};

TEST_F(OverSsh, ConfiguresAndReadsAFullFilter) {
  const NetconfServer server(plane, options);
  BareClient client(server);
  client.start(key);
  EXPECT_THAT(client.call(load_request(counting_terms(1280))), HasSubstr("<ok/>"));
  EXPECT_THAT(client.call("<commit/>"), HasSubstr("<ok/>"));
  EXPECT_EQ(plane.installed().filters.at(0).terms.at(1279).counter, "c1279");
  EXPECT_THAT(client.call("<get-firewall-information/>"), HasSubstr("c1279"));
  EXPECT_THAT(client.call("<close-session/>"), HasSubstr("<ok/>"));
  EXPECT_EQ(client.receive(), "");
}

TEST_F(OverSsh, PresentsTheGivenHostKey) {
  const KeyPair host = generate_key_pair();
  options.host_key = host.private_key;
  const NetconfServer server(plane, options);
  BareClient client(server);
  ssh_key presented = nullptr;
  ASSERT_EQ(ssh_get_server_publickey(client.ssh(), &presented), SSH_OK);
  EXPECT_EQ(public_key_text(SshKey(presented).get()), host.public_key);
  EXPECT_EQ(server.public_host_key(), host.public_key);
}

TEST_F(OverSsh, AdmitsOnlyAuthorizedKeysAndOnlyToNetconf) {
  const NetconfServer server(plane, options);
  BareClient client(server);
  EXPECT_FALSE(client.log_in(generate_key_pair()));
  EXPECT_EQ(ssh_userauth_password(client.ssh(), nullptr, "secret"), SSH_AUTH_DENIED);
  EXPECT_TRUE(client.log_in(key));
  EXPECT_FALSE(client.open("sftp"));
}

TEST_F(OverSsh, ADroppedConnectionReleasesItsLock) {
  const NetconfServer server(plane, options);
  BareClient waiting(server);
  waiting.start(key);
  const auto is_locked_out = [&] {
    return waiting.call("<lock-configuration/>").find("locked by") != std::string::npos;
  };
  {
    BareClient holder(server);
    holder.start(key);
    holder.call("<lock-configuration/>");
    EXPECT_TRUE(is_locked_out());
  }
  for (int tries = 0; tries < 10'000 && is_locked_out(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_THAT(waiting.call("<unlock><target><candidate/></target></unlock>"), HasSubstr("<ok/>"));
}

TEST_F(OverSsh, KillingTheSessionThatALockErrorNamesFreesTheLock) {
  const NetconfServer server(plane, options);
  BareClient holder(server);
  BareClient client(server);
  holder.start(key);
  client.start(key);
  holder.call("<lock-configuration/>");
  EXPECT_THAT(client.call("<lock-configuration/>"), HasSubstr("<session-id>1</session-id>"));
  EXPECT_THAT(client.call("<kill-session><session-id>1</session-id></kill-session>"), HasSubstr("<ok/>"));
  EXPECT_THAT(client.call("<lock><target><candidate/></target></lock>"), HasSubstr("<ok/>"));
  EXPECT_EQ(holder.receive(), "");
}

TEST_F(OverSsh, HangsUpOnALateHelloButNotOnAnIdleSession) {
  options.login_time = std::chrono::seconds(1);
  const NetconfServer server(plane, options);
  BareClient idle(server);
  idle.start(key);
  BareClient late(server);
  ASSERT_TRUE(late.log_in(key) && late.open("netconf"));
  late.receive();
  EXPECT_EQ(late.receive(), "");
  EXPECT_THAT(idle.call("<discard-changes/>"), HasSubstr("<ok/>"));
}

TEST_F(OverSsh, HangsUpOnARequestPastTheLimit) {
  const NetconfServer server(plane, options);
  BareClient client(server);
  client.start(key);
  EXPECT_THAT(client.call(std::string(kMaxRequestBytes - 100, ' ') + "<discard-changes/>"),
              HasSubstr("<ok/>"));
  EXPECT_EQ(client.call(std::string(kMaxRequestBytes, ' ')), "");
}

TEST_F(OverSsh, TakesThirtyTwoConnectionsAtOnce) {
  const NetconfServer server(plane, options);
  std::list<BareClient> clients;
  for (int i = 0; i < 32; ++i) ASSERT_TRUE(clients.emplace_back(server).connected);
  EXPECT_FALSE(BareClient(server).connected);
}

TEST_F(OverSsh, StopsWithSessionsOpenAndACommitUnderWay) {
  options.real_latencies = true;
  auto server = std::make_unique<NetconfServer>(plane, options);
  const BareClient logging_in(*server);
  BareClient idle(*server);
  BareClient committing(*server);
  idle.start(key);
  committing.start(key);
  committing.call(load_request(counting_terms(2000)));
  committing.send("<rpc><commit/></rpc>");
  server.reset();
  EXPECT_EQ(idle.receive(), "");
}

TEST_F(OverSsh, ABadKeyOrABusyPortIsAnInputError) {
  EXPECT_THROW(NetconfServer(plane, {.authorized_keys = {"ssh-ed25519 nonsense"}}), InputError);
  EXPECT_THROW(NetconfServer(plane, {.host_key = key.public_key}), InputError);
  const NetconfServer first(plane, options);
  EXPECT_THROW(NetconfServer(plane, {.port = first.port()}), InputError);
}

}  // namespace
}  // namespace wiremul
