#include <pty.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "shared/base/files.h"
#include "tests/unit/junos/relay.h"

namespace wiremul {
namespace {

using testing::HasSubstr;

std::string login_failure(const SwitchEntry& entry, const SwitchOptions& options = {}) {
  return failure_of([&] { ManagedSwitch(entry, options).identify(); });
}

auto logs_in() { return HasSubstr("nothing was thrown"); }

// With `socket` as its input and output, if there is one.
pid_t start_program(std::vector<std::string> arguments, int socket = -1) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (socket >= 0) {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
      posix_spawn_file_actions_adddup2(&actions, socket, stream);
  }
  pid_t child = -1;
  EXPECT_EQ(posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ), 0)
      << arguments[0] << " is missing; install openssh-server";
  posix_spawn_file_actions_destroy(&actions);
  return child;
}

int wait_for_program(pid_t child) {
  int status = -1;
  if (child > 0) ::waitpid(child, &status, 0);
  return status;
}

TEST(PinnedLogin, RefusesAnotherHostKeyAndAnUnknownUserKey) {
  const TestSwitch sw;
  const KeyPair other = generate_key_pair();
  EXPECT_THAT(login_failure(sw.entry(), {PinnedKeys{sw.keys.private_key, other.public_key}}),
              HasSubstr("not the pinned one"));
  EXPECT_THAT(login_failure(sw.entry(), {PinnedKeys{other.private_key, sw.server.public_host_key()}}),
              HasSubstr("refused the login"));
}

TEST(PinnedLogin, IgnoresTheUsersSshConfiguration) {
  const TestHome home;
  home.write(".ssh/config", "Host *\n  ProxyCommand false\n");
  const TestSwitch sw;
  EXPECT_THAT(login_failure(sw.entry(), sw.options()), logs_in());
}

TEST(PasswordLogin, ReadsTheFileAsEditorsSaveIt) {
  const TestSwitch sw;
  for (const bool interactive : {false, true}) {
    const Relay relay(sw, {.interactive = interactive});
    SwitchEntry entry = relay.entry();
    entry.password_file = relay.home.write("p", fmt::format("\xef\xbb\xbf{}\r\n", Relay::kPassword));
    EXPECT_THAT(login_failure(entry), logs_in());
    relay.home.write("p", "wrong\n");
    EXPECT_THAT(login_failure(entry), HasSubstr("refused the login as tester@127.0.0.1 with the password"));
    relay.home.write("p", "\n");
    EXPECT_THROW(ManagedSwitch{entry}, InputError);
  }
}

TEST(PasswordLogin, AsksOnTheTerminalWithoutEcho) {
  const TestSwitch sw;
  const Relay relay(sw, {});
  int number = -1;
  const pid_t child = ::forkpty(&number, nullptr, nullptr, nullptr);
  if (child == 0) ::_exit(testing::Value(login_failure(relay.entry()), logs_in()) ? 0 : 1);
  const FileDescriptor terminal(number);
  const std::string line = std::string(Relay::kPassword) + '\n';
  std::string shown;
  for (char c = 0; ::read(terminal.get(), &c, 1) == 1;) {
    shown += c;
    if (shown.ends_with(": ")) std::ignore = ::write(terminal.get(), line.data(), line.size());
  }
  EXPECT_EQ(shown, "Password for tester@127.0.0.1: \r\n");
  EXPECT_EQ(wait_for_program(child), 0);
}

TEST(PasswordLogin, SaysHowToEnableNetconf) {
  const TestSwitch sw;
  const Relay relay(sw, {.offers_netconf = false});
  EXPECT_THAT(failure_of([&] { relay.connect(); }), HasSubstr("set system services netconf ssh"));
}

// OpenSSH's sshd, one for each connection, whose netconf subsystem is ssh to the soft switch.
class OpenSsh : public testing::Test {
 protected:
  OpenSsh() {
    // As root, sshd needs the empty folder that its service would have made.
    if (::geteuid() == 0) std::filesystem::create_directories("/run/sshd");
    const std::string relay = fmt::format(
        "ssh -F /dev/null -o BatchMode=yes -o UserKnownHostsFile={} -i {} -p {} -s 127.0.0.1 netconf",
        home_.write("inner_hosts", known_host(sw_.server.port(), sw_.server.public_host_key())).string(),
        home_.write("inner_key", sw_.keys.private_key).string(), sw_.server.port());
    home_.write("sshd_config",
                fmt::format("HostKey {}\nAuthorizedKeysFile {}\nStrictModes no\nUsePAM no\nPermitUserRC no\n"
                            "AuthenticationMethods publickey\nLogLevel QUIET\nSubsystem netconf {}\n",
                            home_.write("host_key", host_keys_.private_key).string(),
                            home_.write("authorized", user_keys_.public_key).string(), relay));
    home_.write(".ssh/known_hosts", known_host(port_.number(), host_keys_.public_key));
    entry_.identity_file = home_.write("key", user_keys_.private_key);
  }

  static std::string known_host(int port, const std::string& key) {
    return fmt::format("[127.0.0.1]:{} {}\n", port, key);
  }

  const TestHome home_;
  TestSwitch sw_;
  const KeyPair host_keys_ = generate_key_pair();
  const KeyPair user_keys_ = generate_key_pair();
  const LoopbackPort port_{[this](int socket) {
    wait_for_program(start_program({"/usr/sbin/sshd", "-i", "-e", "-f", home_.path("sshd_config")}, socket));
  }};
  SwitchEntry entry_{.name = "sw1", .host = "127.0.0.1", .port = port_.number()};
};

TEST_F(OpenSsh, CarriesAWholeRunWithAFullTcam) {
  ManagedSwitch managed(entry_);
  managed.stage(sample_config(1279), false);
  managed.confirm();
  EXPECT_EQ(sw_.plane.installed(), sample_config(1279));
  sw_.plane.count("wiremul-bank", "c1278", {2, 128});
  EXPECT_EQ(managed.counters("wiremul-bank").at("c1278"), (Tally{2, 128}));
  managed.remove();
  EXPECT_THAT(sw_.configuration(), testing::IsEmpty());
}

TEST_F(OpenSsh, CarriesARequestLargerThanTheChannelsWindow) {
  const std::string name(3 << 20, 'x');
  const std::string failure = failure_of([&] { ManagedSwitch(entry_).counters(name); });
  EXPECT_THAT(failure.substr(0, 100), HasSubstr("has no filter"));
}

TEST_F(OpenSsh, FollowsAnAliasButLetsTheEntryWin) {
  const auto write_config = [&](int port, const std::string& user) {
    home_.write(".ssh/config", fmt::format("Host lab\r\n HostName 127.0.0.1\r\n Port {}\r\n User {}\r\n"
                                           " IdentityFile {}\r\n",
                                           port, user, entry_.identity_file.string()));
  };
  const std::string user = ::getpwuid(::geteuid())->pw_name;
  write_config(port_.number(), user);
  EXPECT_THAT(login_failure({.name = "sw1", .host = "lab"}), logs_in());
  write_config(sw_.server.port(), "wiremul-no-such-user");
  EXPECT_THAT(login_failure({.name = "sw1", .host = "lab", .port = port_.number(), .user = user}), logs_in());
}

TEST_F(OpenSsh, UsesTheAgent) {
  const std::string socket = home_.path("agent");
  const pid_t agent = start_program({"ssh-agent", "-D", "-a", socket});
  ASSERT_GT(agent, 0);
  for (int tries = 0; tries < 1000 && !std::filesystem::exists(socket); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  ::setenv("SSH_AUTH_SOCK", socket.c_str(), 1);
  EXPECT_EQ(wait_for_program(start_program({"ssh-add", "-q", entry_.identity_file})), 0);
  entry_.identity_file.clear();
  EXPECT_THAT(login_failure(entry_), logs_in());
  ::kill(agent, SIGTERM);
  wait_for_program(agent);
}

TEST_F(OpenSsh, OpensAKeyWithItsPassphrase) {
  const std::string key = home_.path(".ssh/id_ed25519");
  ASSERT_EQ(wait_for_program(
                start_program({"ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", "open up", "-f", key})),
            0);
  home_.write("authorized", read_file(key + ".pub", 4096));
  entry_.identity_file.clear();
  entry_.password_file = home_.write("passphrase", "open up\n");
  EXPECT_THAT(login_failure(entry_), logs_in());
  home_.write("passphrase", "stay shut\n");
  EXPECT_THAT(login_failure(entry_), mentions("refused the login", "passphrase"));
}

TEST_F(OpenSsh, RefusesAnUnauthorizedKey) {
  home_.write("key", generate_key_pair().private_key);
  EXPECT_THAT(login_failure(entry_), mentions("switch sw1", "refused the login", "identity_file"));
}

TEST_F(OpenSsh, RefusesAWrongOrUnknownHostKeyWhateverTheConfigurationSays) {
  home_.write(".ssh/config", "StrictHostKeyChecking no\n");
  const std::string fingerprint = fingerprint_of(import_public_key(host_keys_.public_key).get());
  const std::string file =
      home_.write(".ssh/known_hosts", known_host(port_.number(), generate_key_pair().public_key));
  EXPECT_THAT(login_failure(entry_), mentions(fingerprint, "ssh-keygen -f " + file + " -R"));

  entry_.known_hosts = home_.path("other_hosts");
  const std::string failure = login_failure(entry_);
  EXPECT_THAT(failure, mentions(fingerprint, "is unknown", entry_.known_hosts.string()));
  const std::string line = failure.substr(failure.find('\n') + 1);
  home_.write("other_hosts", line + "\r\n");
  EXPECT_THAT(login_failure(entry_), testing::AnyOf(logs_in(), HasSubstr("CRLF")));  // By libssh's version.
  home_.write("other_hosts", line + "\n");
  EXPECT_THAT(login_failure(entry_), logs_in());
}

}  // namespace
}  // namespace wiremul
