#include "tests/unit/junos/test_switch.h"

#include <cstdlib>
#include <fstream>

#include "controller/junos/login.h"
#include "controller/junos/replies.h"
#include "shared/netconf/set_commands.h"
#include "shared/wire/address.h"

namespace wiremul {
namespace {

SshDeadline test_deadline() { return {std::chrono::seconds(30), OnInterrupt::go_on}; }

NetconfServerOptions completed(NetconfServerOptions options, const std::string& configuration,
                               const KeyPair& keys) {
  options.authorized_keys = {keys.public_key};
  options.initial_configuration = configuration;
  return options;
}

}  // namespace

SwitchConfig sample_config(int counters) {
  Filter filter{.name = "wiremul-bank"};
  for (int i = 0; i < counters; ++i) {
    const std::string name = fmt::format("c{}", i);
    filter.terms.push_back(
        {.name = name, .destination = MacPrefix{destination_of(kFilterCounterBase + i)}, .counter = name});
  }
  return {.filters = {filter},
          .vlans = {{"wiremul-3900", 3900, filter.name}},
          .ports = {{"et-0/0/96", {"wiremul-3900"}}, {"et-0/0/97", {"wiremul-3900"}}}};
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

TestSwitch::TestSwitch(const std::string& configuration, NetconfServerOptions options)
    : server(plane, completed(std::move(options), configuration, keys)), owner_(open_session()) {}

SwitchEntry TestSwitch::entry() const {
  return {.name = "sw1", .host = "127.0.0.1", .port = server.port(), .user = "tester"};
}

SwitchOptions TestSwitch::options() const {
  return {.pinned_keys = PinnedKeys{keys.private_key, server.public_host_key()}};
}

std::unique_ptr<ManagedSwitch> TestSwitch::connect() const {
  return std::make_unique<ManagedSwitch>(entry(), options());
}

Difference TestSwitch::apply(const SwitchConfig& wanted, bool take_over) const {
  const auto managed = connect();
  Difference difference = managed->stage(wanted, take_over);
  managed->confirm();
  return difference;
}

std::unique_ptr<NetconfSession> TestSwitch::open_session() const {
  SshDeadline deadline = test_deadline();
  return std::make_unique<NetconfSession>(SshLogin(entry(), options().pinned_keys).connect(deadline),
                                          deadline, std::chrono::hours(1));
}

std::string TestSwitch::request(std::string_view rpc) {
  std::string reply = owner_->call(rpc, test_deadline());
  check_reply(reply);
  return reply;
}

void TestSwitch::edit(const std::string& commands) {
  request(R"(<load-configuration action="set" format="text"><configuration-set>)" + escape_xml(commands) +
          "</configuration-set></load-configuration>");
}

void TestSwitch::commit(const std::string& commands) {
  edit(commands);
  request("<commit-configuration/>");
}

std::vector<std::string> TestSwitch::configuration(std::string_view database) {
  const std::string reply =
      request(fmt::format(R"(<get-configuration database="{}" format="set"/>)", database));
  std::vector<std::string> lines;
  for (const Words& command : split_commands(read_set_text(reply))) lines.push_back(join_words(command));
  std::ranges::sort(lines);
  return lines;
}

TestHome::TestHome() {
  std::string folder = std::filesystem::temp_directory_path() / "wiremul-junos-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) throw RunError("cannot make {}", folder);
  folder_ = folder;
  std::filesystem::create_directory(path(".ssh"));
  ::setenv("HOME", folder.c_str(), 1);
  ::unsetenv("SSH_AUTH_SOCK");
}

TestHome::~TestHome() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::filesystem::path TestHome::write(const std::string& name, const std::string& text) const {
  std::ofstream(path(name)) << text;
  std::filesystem::permissions(path(name), static_cast<std::filesystem::perms>(0600));
  return path(name);
}

}  // namespace wiremul
