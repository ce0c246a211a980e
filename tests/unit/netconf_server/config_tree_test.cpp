#include "soft_switch/netconf/config_tree.h"

#include <gmock/gmock.h>

#include <random>

#include "soft_switch/netconf/database.h"
#include "soft_switch/netconf/outline.h"
#include "tests/unit/netconf_server/examples.h"

namespace wiremul {
namespace {

ConfigTree tree_of(const std::string& commands) {
  ConfigTree tree;
  EXPECT_TRUE(tree.load(split_commands(commands)).empty()) << commands;
  return tree;
}

std::string listed(const std::string& commands) { return set_text(tree_of(commands)); }

TEST(ConfigTree, ReplacesASingleValueAndAddsToAList) {
  EXPECT_EQ(listed("set vlans a vlan-id 1\nset vlans a vlan-id 2"), "set vlans a vlan-id 2\n");
  const std::string members = kSetSwitching + "vlan members b\n" + kSetSwitching + "vlan members a\n";
  EXPECT_EQ(listed(members + members), members);
}

TEST(ConfigTree, DiscardReplacesAcceptButNotCount) {
  EXPECT_EQ(listed(kSetFilter + "term t then count c accept\n" + kSetFilter + "term t then discard"),
            kSetFilter + "term t then count c\n" + kSetFilter + "term t then discard\n");
}

TEST(ConfigTree, ListsAnAddressInOneSpelling) {
  const std::string from = kSetFilter + "term t from source-mac-address ";
  EXPECT_EQ(listed(from + "0277.6D00.0001"), from + "02:77:6d:00:00:01/48\n");
}

TEST(ConfigTree, KeepsWhatItDoesNotModel) {
  const std::string foreign =
      "set protocols lldp interface all\n"
      "set snmp location \"rack <4> & \\\"5\\\"\"\n"
      "set interfaces irb unit 7 family inet address 192.0.2.1/24\n"
      "set interfaces interface-range up member et-0/0/1\n"
      "set firewall family inet filter lo term a then accept\n"
      "set vlans a apply-groups g\n";
  EXPECT_EQ(listed(foreign), foreign);
}

TEST(ConfigTree, DeletingLeavesNamedObjectsAndDropsEmptyLevels) {
  EXPECT_EQ(
      listed("set vlans a forwarding-options filter input f\ndelete vlans a forwarding-options filter input"),
      "set vlans a\n");
  EXPECT_EQ(listed(counting_terms(2) + "delete firewall family ethernet-switching filter f"), "");
}

TEST(ConfigTree, WarnsOfWhatIsNotThere) {
  const auto complaints = ConfigTree().load(split_commands("delete vlans a\ndeactivate vlans a"));
  ASSERT_EQ(complaints.size(), 2U);
  EXPECT_TRUE(complaints[0].warning);
  EXPECT_EQ(complaints[1].message, "statement not found");
}

TEST(ConfigTree, NamesTheBadWordAndLoadsTheOtherLines) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"set vlans a vlan-idd 5", "vlan-idd"},
      {"set vlans a vlan-id five", "five"},
      {"set vlans a vlan-id", "vlan-id"},
      {"set vlans " + std::string(65, 'v'), std::string(65, 'v')},
      {kSetSwitching + "interface-mode both", "both"},
      {kSetFilter + "term t from destination-mac-address 02:00/48", "02:00/48"},
      {kSetFilter + "term t then accept now", "now"},
      {"put vlans a", "put"},
      {"set", "set"},
      {"set snmp location \x01", ""},
      {"set " + join_words(Words(kMaxStatementWords + 1, "deep")), "deep"},
  };
  for (const auto& [command, bad_word] : cases) {
    ConfigTree tree;
    const auto complaints = tree.load(split_commands(command + "\nset vlans b"));
    ASSERT_EQ(complaints.size(), 1U) << command;
    EXPECT_FALSE(complaints[0].warning);
    EXPECT_EQ(complaints[0].bad_element, bad_word);
    EXPECT_EQ(set_text(tree), "set vlans b\n");
  }
}

TEST(ConfigTree, DeactivatesAndActivates) {
  const std::string inactive = "set vlans a vlan-id 5\ndeactivate vlans a\n";
  EXPECT_EQ(listed(inactive), inactive);
  EXPECT_EQ(listed(inactive + "activate vlans a"), "set vlans a vlan-id 5\n");
}

// Rollbacks depend on this.
TEST(ConfigTree, ItsListingRebuildsItAfterAnyEdits) {
  const auto statements = split_commands(counting_terms(3) + kSetSwitching + "vlan members [ a b ]\n" +
                                         "set interfaces et-0/0/96 mtu 9216\nset vlans a vlan-id 5\n"
                                         "set forwarding-options storm-control-profiles p all\n"
                                         "set system services netconf ssh\nset snmp location \"a b\"");
  const Words verbs = {"set", "set", "delete", "deactivate", "activate"};
  std::mt19937 random(7);
  ConfigTree tree;
  for (int step = 0; step < 2000; ++step) {
    Words command = statements[random() % statements.size()];
    command.front() = verbs[random() % verbs.size()];
    if (random() % 2 == 0) command.resize(2 + random() % (command.size() - 1));
    tree.load({&command, 1});
    ASSERT_EQ(listed(set_text(tree)), set_text(tree)) << join_words(command);
  }
}

TEST(Outline, PrintsBraces) {
  const ConfigTree tree =
      tree_of("set vlans a vlan-id 5\ndeactivate vlans a\n" + kSetFilter + "term t from vlan a");
  EXPECT_EQ(outline_text(outline_of(tree)), R"(vlans {
    inactive: a {
        vlan-id 5;
    }
}
firewall {
    family ethernet-switching {
        filter f {
            term t {
                from {
                    ## Warning: statement ignored: unsupported platform
                    vlan a;
                }
            }
        }
    }
}
)");
}

TEST(Outline, PrintsOnlyWhatDiffers) {
  const Outline before = outline_of(tree_of("set vlans a vlan-id 5\nset vlans b vlan-id 6"));
  const Outline after = outline_of(tree_of("set vlans a vlan-id 7\nset vlans b vlan-id 6\nset vlans c"));
  EXPECT_EQ(outline_difference(before, after),
            "[edit vlans]\n+   c;\n[edit vlans a]\n-   vlan-id 5;\n+   vlan-id 7;\n");
  EXPECT_EQ(outline_difference(before, before), "");
}

}  // namespace
}  // namespace wiremul
