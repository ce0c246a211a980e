#include <random>

#include "controller/junos/render.h"
#include "controller/junos/replies.h"
#include "controller/junos/transcript.h"
#include "shared/netconf/read_config.h"
#include "tests/unit/junos/test_switch.h"

namespace wiremul {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Framing, FindsMessagesHoweverTheStreamIsSplit) {
  const std::string stream = "<a/>]]>]]>]]>]]>x]]>]]]>]]>rest";
  for (size_t block = 1; block <= stream.size(); ++block) {
    MessageReader reader;
    Words messages;
    for (size_t at = 0; at < stream.size(); at += block) {
      reader.feed(stream.substr(at, block));
      while (auto message = reader.next()) messages.push_back(*message);
    }
    EXPECT_THAT(messages, ElementsAre("<a/>", "", "x]]>]")) << block;
  }
}

TEST(Framing, RefusesALongMessageBeforeItEnds) {
  MessageReader reader(10);
  reader.feed("0123456789]]>]]");
  EXPECT_EQ(reader.next(), std::nullopt);
  reader.feed(">0123456789abcdef");
  EXPECT_EQ(reader.next(), "0123456789");
  EXPECT_THROW(reader.next(), RunError);
}

TEST(Framing, KeepsTheDelimiterInsideOneBlockOf4096) {
  for (size_t size = 8180; size < 8200; ++size) {
    const std::string framed = frame_message(std::string(size, 'x'));
    EXPECT_EQ((framed.size() - 6) / 4096, (framed.size() - 1) / 4096) << size;
    EXPECT_TRUE(framed.ends_with("]]>]]>"));
  }
}

TEST(SetCommands, SplitsListsAndSkipsComments) {
  EXPECT_THAT(split_commands("# note\r\n\r\nset a [ b \"c d\" ]\r\ndelete \"[\""),
              ElementsAre(Words{"set", "a", "b"}, Words{"set", "a", "c d"}, Words{"delete", "["}));
  EXPECT_THROW(split_commands("set a \"b"), RunError);
  EXPECT_THROW(split_commands("set a [ b"), RunError);
}

TEST(SetCommands, AnyWordStaysOneWord) {
  constexpr std::string_view kAlphabet = "an \"\\\n\r\t#[];{}<&";
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    Words words(3);
    for (std::string& word : words) {
      for (size_t n = random() % 6; n > 0; --n) word += kAlphabet[random() % kAlphabet.size()];
    }
    ASSERT_THAT(split_commands(join_words(words)), ElementsAre(words));
  }
}

TEST(Render, PrintsStatementsThatMeanTheSameConfiguration) {
  SwitchConfig config = sample_config(1);
  config.mirrors = {{"wiremul-mirror", "et-0/0/97"}};
  config.filters[0].terms[0].mirror = "wiremul-mirror";
  config.filters[0].terms.push_back({.name = "odd name", .source = MacPrefix{{0x02'00'00'00'00'00}, 24}});
  const std::vector<std::string> lines = render_set_commands(config);
  EXPECT_THAT(lines,
              testing::Contains("set firewall family ethernet-switching filter wiremul-bank term c0 from "
                                "destination-mac-address 02:77:6d:10:00:00/48"));
  std::vector<Words> commands;
  commands.reserve(lines.size());
  for (const std::string& line : lines) commands.push_back(split_commands(line).at(0));
  EXPECT_EQ(read_config(commands).config, config);
}

TEST(Render, RefusesANameThatIsNotOurs) {
  EXPECT_THROW(render_set_commands({.vlans = {{"blue", 10}}}), InputError);
}

TEST(Replies, AcceptsEveryFormOfSuccess) {
  for (const char* reply : {
           "<rpc-reply>\n<commit-results>\n</commit-results>\n<ok/>\n</rpc-reply>",
           "\xef\xbb\xbf<nc:rpc-reply><nc:ok/></nc:rpc-reply>",
           "<rpc-reply><routing-engine><name>fpc0</name><commit-success/><ok/></rpc-reply>",
           "<rpc-reply><load-configuration-results><rpc-error><error-severity>\nwarning\n</error-severity>"
           "<error-message>no such thing</error-message></rpc-error><ok/></load-configuration-results>"
           "</rpc-reply>",
       }) {
    EXPECT_NO_THROW(check_reply(reply)) << reply;
  }
}

TEST(Replies, FindsErrorsWhereverTheyAre) {
  const auto failure = [](const std::string& reply) { return failure_of([&] { check_reply(reply); }); };
  const std::string error =
      "<nc:rpc-error><nc:error-path>[edit vlans]</nc:error-path><nc:error-message>\nnot\n  so\n"
      "</nc:error-message><nc:error-info><nc:bad-element>x</nc:bad-element></nc:error-info></nc:rpc-error>";
  EXPECT_EQ(failure(error), "not so at 'x' in [edit vlans]");
  EXPECT_EQ(failure("<rpc-reply><commit-results>" + error +
                    "<xnm:error><message> nor so </message></xnm:error></commit-results><ok/></rpc-reply>"),
            "not so at 'x' in [edit vlans] / nor so");
  EXPECT_THAT(failure("<rpc-reply><a><b></rpc-reply>"), HasSubstr("is not XML"));
  EXPECT_THAT(failure("<hello/>"), HasSubstr("has no <rpc-reply>"));
}

TEST(Replies, ReadsTheVersionOfAnOldRelease) {
  const SwitchIdentity identity = read_identity(
      "<rpc-reply><software-information><host-name>a</host-name><product-model>b</product-model>"
      "<package-information><comment>Base [13.2X51]</comment></package-information></software-information>"
      "</rpc-reply>");
  EXPECT_EQ(identity.model, "b");
  EXPECT_EQ(identity.version, "13.2X51");
}

TEST(Replies, ReadsCountersButNotPolicersAndNeverGuessesANumber) {
  const auto reply = [](const std::string& bytes) {
    return "<rpc-reply><multi-routing-engine-results><firewall-information><filter-information>"
           "<filter-name>\nwiremul-a\n</filter-name><counter><counter-name>\nc\n</counter-name><byte-count>" +
           bytes +
           "</byte-count><packet-count>\n3\n</packet-count></counter><policer><packet-count>9</packet-count>"
           "</policer></filter-information></firewall-information></multi-routing-engine-results></"
           "rpc-reply>";
  };
  EXPECT_EQ(read_counters(reply("18446744073709551615")),
            (SwitchCounters{{"wiremul-a", {{"c", {3, UINT64_MAX}}}}}));
  for (const char* bytes : {"", "12k", "-1", "18446744073709551616"}) {
    EXPECT_THROW(read_counters(reply(bytes)), RunError) << bytes;
  }
}

TEST(Transcript, RedactsAReplyThatDoesNotParse) {
  EXPECT_THAT(
      redact_reply("<a><x:description>rack 4</x:description><m>bad \"$9$abc\"</m><nc:configuration-set>"
                   "\nset snmp community hush\nset vlans wiremul-1 vlan-id 1\nset system"),
      testing::AllOf(mentions("<m>bad", "set vlans wiremul-1 vlan-id 1"), Not(HasSubstr("rack")),
                     Not(HasSubstr("abc")), Not(HasSubstr("hush"))));
}

}  // namespace
}  // namespace wiremul
