#include "shared/config/config.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "shared/base/error.h"
#include "shared/config/table_reader.h"

namespace wiremul {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kLab = R"([[nic]]
name = "nic0"
pci = "01:00.0"
[[switch]]
name = "sw1"
host = "sw1.example.net"
[[cable]]
from = "nic0"
to = "sw1:et-0/0/96"
)";

std::string lab_with(std::string_view old_text, std::string_view new_text) {
  std::string text(kLab);
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

std::string lab_and(std::string_view more) { return fmt::format("{}{}", kLab, more); }

class ConfigFile : public testing::Test {
 protected:
  ConfigFile() { std::filesystem::create_directories(folder_); }
  ~ConfigFile() override { std::filesystem::remove_all(folder_); }

  Config load(std::string_view text, const std::vector<std::string>& overrides = {}) const {
    std::ofstream(folder_ / "lab.toml", std::ios::binary) << text;
    return load_config(folder_ / "lab.toml", overrides);
  }

  std::string refusal(std::string_view text, const std::vector<std::string>& overrides = {}) const {
    try {
      load(text, overrides);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  void expect_refusals(std::initializer_list<std::pair<std::string, const char*>> cases) const {
    for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message)) << text;
  }

  const std::filesystem::path folder_ = fmt::format("{}wiremul-config-{}", testing::TempDir(), ::getpid());
};

TEST_F(ConfigFile, DefaultsToOneSoftSwitch) {
  for (const Config& config : {load_config(std::nullopt, {}), load("")}) {
    ASSERT_EQ(config.switches.size(), 1u);
    EXPECT_EQ(config.switches[0].kind, SwitchKind::soft);
    ASSERT_EQ(config.cables.size(), 2u);
    EXPECT_EQ(config.cables[1].from, CableEnd{config.nics.at(1).name});
    EXPECT_EQ(config.cables[1].to, (CableEnd{"soft", "et-0/0/97"}));
  }
}

TEST_F(ConfigFile, ReadsEverySetting) {
  const Config config = load(R"(
    [model]
    name = "owner/model"
    precision = "Fine"
    context = 64
    [serve]
    listen = "[::1]:81"
    api_key_file = "/key"
    max_queue = 3
    max_body_mb = 4
    [pipeline]
    encoding = "COUNT"
    readout = "Mirror"
    mode = "threads"
    lanes = 2
    rx_counters = 3
    cpus = [4, 6]
    burst = 32
    window = 512
    part_frames = 1_000
    max_mpps = 14
    max_gbps = 2.5
    integrity = false
    [network]
    arrangement = "parallel"
    first_vlan = 100
    vlans_per_switch = 4
    tcam_terms = 512
    [soft_switch]
    real_latencies = true
    tcam_terms_taken = 256
    drop = 0.1
    duplicate = 0.2
    reorder = 0.3
    delay = 0.4
    foreign = 1
    delay_ms = 7
    seed = 8
    drop_frame = 0
    link_down_after = 5_000_000_000)");
  using testing::FieldsAre;
  EXPECT_THAT(config.model, FieldsAre("owner/model", Preset::fine, 64u));
  EXPECT_THAT(config.serve, FieldsAre("::1", 81, std::filesystem::path("/key"), 3, 4));
  EXPECT_THAT(config.pipeline, FieldsAre(EncodingKind::count, ReadoutKind::mirror, Mode::threads, 2, 3,
                                         ElementsAre(4, 6), 32, 512, 1000, 14, 2.5, false));
  EXPECT_THAT(config.network, FieldsAre(Arrangement::parallel, 100, 4, 512));
  EXPECT_THAT(config.soft_switch,
              FieldsAre(std::nullopt, true, 256,
                        FieldsAre(0.1, 0.2, 0.3, 0.4, 1, 7, 8u, testing::_, 0u, 5'000'000'000u)));
}

TEST_F(ConfigFile, AcceptsBomAndCrlfAndStillCountsLines) {
  EXPECT_EQ(load("\xef\xbb\xbf[pipeline]\r\nlanes = 2\r\n").pipeline.lanes, 2);
  EXPECT_THAT(refusal("\xef\xbb\xbf[pipeline]\r\n\r\nlanes = 99\r\n"), HasSubstr("lab.toml:3: "));
}

TEST_F(ConfigFile, SuggestsTheNearKey) {
  expect_refusals({
      {"[pipeline]\nlane = 2", "lab.toml:2: unknown key pipeline.lane; did you mean lanes?"},
      {"\n[Soft-Switch]", "lab.toml:2: unknown key Soft-Switch; did you mean soft_switch?"},
      {"lanes = 2", "lab.toml:1: unknown key lanes; choose from model, serve, pipeline"},
      {lab_with("host", "hots"), "lab.toml:6: unknown key switch.hots; did you mean host?"},
      {lab_with("[[cable]]", "[[cables]]"), "lab.toml:7: unknown key cables; did you mean cable?"},
  });
}

TEST_F(ConfigFile, RefusesBadValuesByLine) {
  expect_refusals({
      {"[pipeline]\nlanes = 17", ":2: pipeline.lanes must be a whole number from 0 to 16"},
      {"[pipeline]\nlanes = '2'", ":2: pipeline.lanes must be a whole number"},
      {"[pipeline]\nlanes = 1.5", ":2: pipeline.lanes must be a whole number"},
      {"[pipeline]\nintegrity = 0", ":2: pipeline.integrity must be true or false"},
      {"[pipeline]\nreadout = 'snoop'", ":2: pipeline.readout must be one of forward, mirror, counters"},
      {"[pipeline]\ncpus = [1, -1]", ":2: pipeline.cpus must be a list"},
      {"[pipeline]\ncpus = [1, 1]", ":2: pipeline.cpus names a CPU twice"},
      {"[soft_switch]\ndrop = nan", ":2: soft_switch.drop must be a number from 0 to 1"},
      {"[soft_switch]\ndrop = true", ":2: soft_switch.drop must be a number from 0 to 1"},
      {"[pipeline]\nencoding = count", "with text in quotes"},
      {"[[pipeline]]", ":1: pipeline must be a table"},
      {"[nic]", ":1: nic must be a list of tables"},
  });
}

TEST_F(ConfigFile, OverridesWinInOrderAndTakeBareWords) {
  const Config config = load("[pipeline]\nlanes = 1\nburst = 8",
                             {"pipeline.lanes=2", "pipeline.lanes = 3", "pipeline.encoding=count",
                              "pipeline.mode=\"threads\"", "pipeline.cpus=[0,1]", "soft_switch.drop=1e-3"});
  EXPECT_EQ(config.pipeline.lanes, 3);
  EXPECT_EQ(config.pipeline.burst, 8);
  EXPECT_EQ(name_of(config.pipeline.encoding), "count");
  EXPECT_EQ(name_of(config.pipeline.mode), "threads");
  EXPECT_THAT(config.pipeline.cpus, ElementsAre(0, 1));
  EXPECT_EQ(config.soft_switch.faults.drop, 1e-3);
}

TEST_F(ConfigFile, BadOverridesAreQuoted) {
  EXPECT_THAT(refusal("", {"pipeline.lanes=many"}), HasSubstr("pipeline.lanes=many: pipeline.lanes must"));
  EXPECT_THAT(refusal("", {"pipeline.lane=2"}), HasSubstr("did you mean lanes?"));
  EXPECT_THAT(refusal(kLab, {"switch.host=sw2"}), HasSubstr("in the file"));
  for (const char* text : {"", "lanes=2", "pipeline.lanes", "drop=0.5", "pipeline.lanes=2\nburst=1"}) {
    EXPECT_THAT(refusal("", {text}), HasSubstr("write section.key=value"));
  }
}

TEST_F(ConfigFile, NormalizesAddressesAndPorts) {
  EXPECT_EQ(load(kLab).nics[0].pci, "0000:01:00.0");
  EXPECT_EQ(load(lab_with("01:00.0", "10000:AF:1F.7")).nics[0].pci, "10000:af:1f.7");
  for (const char* key : {"mac = '00-00-5E-00-53-01'", "mac = '0000.5e00.5301'", "mac = '00005E005301'"}) {
    EXPECT_EQ(load(lab_with("pci = \"01:00.0\"", key)).nics[0].mac, Mac{0x5e'00'53'01});
  }
  EXPECT_EQ(load(lab_with("et-0/0/96", "XE-0/0/96:2")).cables[0].to, (CableEnd{"sw1", "xe-0/0/96:2"}));
  for (const char* text : {"eth0", "01:00", "01:20.0", "01:00.8", "01:00.0,port=1", "0:0:1:0.0", "01:00."}) {
    EXPECT_THAT(refusal(lab_with("01:00.0", text)), HasSubstr("is not a PCI address"));
  }
}

TEST_F(ConfigFile, ResolvesPathsFromHomeAndFromTheFile) {
  ::setenv("HOME", "/home/lab", 1);
  const Config config = load(lab_with(
      "host", "identity_file = '~/.ssh/key'\npassword_file = 'secret'\nknown_hosts = '/hosts'\nhost"));
  EXPECT_EQ(config.switches[0].identity_file, "/home/lab/.ssh/key");
  EXPECT_EQ(config.switches[0].password_file, folder_ / "secret");
  EXPECT_EQ(config.switches[0].known_hosts, "/hosts");
  EXPECT_THAT(refusal(lab_with("host", "identity_file = '~other/key'\nhost")), HasSubstr("in full"));
}

TEST_F(ConfigFile, RefusesTextThatWouldBeSyntax) {
  expect_refusals({
      {lab_with("et-0/0/96", "et-0/0/96 disable"), ":9: cable.to cannot use"},
      {lab_with("et-0/0/96", "et-0/0/96.0"), ":9: cable.to cannot use"},
      {lab_with("et-0/0/96", ""), ":9: cable.to cannot use"},
      {lab_with("et-0/0/96", "et-0/0/96\\n"), ":9: cable.to has a control character"},
      {lab_with("\"sw1\"", "'sw<1>'"), ":5: switch.name cannot use"},
      {lab_with("sw1.example", "-sw1.example"), ":6: switch.host cannot use"},
      {lab_with("example.net", "example.net:830"), ":6: switch.host has a port in it"},
  });
}

TEST_F(ConfigFile, RefusesCablingThatCannotExist) {
  expect_refusals({
      {lab_with("sw1:et", "sw2:et"), ":9: cable.to names sw2, which is no nic or switch; did you mean sw1?"},
      {lab_with("sw1:et-0/0/96", "sw1"), ":9: cable.to lacks the switch's port"},
      {lab_with("sw1:et-0/0/96", "nic0"), ":9: cable.to joins two nics"},
      {lab_with("from = \"nic0\"", "from = 'nic0:1'"), ":8: cable.from gives a port of a nic"},
      {lab_with("from = \"nic0\"", ""), ":7: cable.from is missing"},
      {lab_and("[[cable]]\nfrom = 'nic0'\nto = 'sw1:p'"), ":11: cable.from uses nic0 again"},
      {lab_and("[[cable]]\nfrom = 'sw1:p'\nto = 'sw1:ET-0/0/96'"), ":12: cable.to uses sw1:ET-0/0/96 again"},
      {lab_and("[[cable]]\nfrom = 'sw1:p'\nto = 'sw1:q'"), ":12: cable.to joins sw1 to itself"},
      {lab_and("[[nic]]\nname = 'nic1'\nvdev = 'net_tap0'"), ":11: nic.name nic1 has no cable"},
      {lab_and("[[nic]]\nname = 'sw1'\nvdev = 'net_tap0'"), ":11: nic.name sw1 is taken"},
      {lab_and("[[nic]]\nname = 'nic1'\npci = '0000:01:00.0'\nport = 1"), "the same host port as nic0"},
      {lab_and("[[switch]]\nname = 'sw2'\nkind = 'soft'"), ":12: switch.kind mixes soft and other"},
      {lab_with("pci = \"01:00.0\"", ""), "exactly one of pci, mac and vdev"},
      {lab_with("pci", "vdev = 'net_tap0'\npci"), "exactly one of pci, mac and vdev"},
      {lab_with("pci", "port = 1\nvdev"), ":3: nic.port counts the ports at a PCI address"},
      {lab_with("host = \"sw1.example.net\"", ""), ":4: switch.host is missing"},
      {lab_with("host = \"sw1.example.net\"", "kind = 'soft'"), "remove its pci, mac or vdev"},
      {lab_with("host", "kind = 'unmanaged'\nhost"), ":7: switch.host is only for"},
      {"[[nic]]\nname = 'nic0'", "add a [[switch]]"},
      {"[[switch]]\nname = 'sw1'\nkind = 'soft'", "add a [[nic]]"},
      {"[[cable]]", "add [[nic]] and [[switch]]"},
  });
}

TEST_F(ConfigFile, EnforcesItsLimits) {
  EXPECT_THAT(refusal("[[nic]]\n[[nic]]\n[[nic]]\n[[nic]]\n[[nic]]"), HasSubstr(":5: too many [[nic]]"));
  EXPECT_THAT(refusal(std::string(kMaxTomlBytes + 1, '\n')), HasSubstr("over the limit"));
  EXPECT_THAT(refusal("a = " + std::string(10'000, '[')), HasSubstr("depth"));
  std::string deepest_key = "a";
  while (deepest_key.size() + 4 < kMaxTomlBytes) deepest_key += ".a";
  EXPECT_THAT(refusal(deepest_key + "=1"), HasSubstr("unknown key a"));
}

TEST_F(ConfigFile, SoftSwitchesKeepOnlyNamesAndCables) {
  const Config config = with_soft_switches(load(kLab));
  EXPECT_EQ(config.switches[0].kind, SwitchKind::soft);
  EXPECT_EQ(config.switches[0].host, "");
  EXPECT_EQ(config.nics[0].pci, "");
  EXPECT_EQ(config.cables[0].from.device, config.nics[0].name);
  EXPECT_EQ(config.cables[0].to.device, config.switches[0].name);
}

}  // namespace
}  // namespace wiremul
