#include "controller/junos/replies.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <pugixml.hpp>
#include <sstream>

#include "controller/junos/statements.h"
#include "shared/base/text.h"

namespace wiremul {
namespace {

using Element = pugi::xml_node;

constexpr size_t kMaxErrorsShown = 5;

// All elements of that name below `top`. Where they are depends on the model and the release.
std::vector<Element> elements_named(Element top, std::string_view name) {
  std::vector<Element> found;
  top.find_node([&](Element element) {
    if (element.name() == name) found.push_back(element);
    return false;
  });
  return found;
}

// Junos wraps and pads text freely.
std::string tidy_text(Element element) {
  std::istringstream words(element.text().get());
  std::string text;
  for (std::string word; words >> word;) text += (text.empty() ? "" : " ") + word;
  return text;
}

std::string text_at(Element parent, const char* path) {
  return tidy_text(parent.first_element_by_path(path));
}

std::optional<uint64_t> count_at(Element parent, const char* path) {
  return parse_integer<uint64_t>(parent.first_element_by_path(path).text().get());
}

[[noreturn]] void throw_unreadable(std::string_view problem) {
  throw RunError("its reply {}; save the replies with `wiremul switch check` and report them", problem);
}

uint64_t required_count(Element parent, const char* path) {
  const auto count = count_at(parent, path);
  if (!count) throw_unreadable(fmt::format("has no number in {}", path));
  return *count;
}

std::string describe_error(Element error) {
  const bool standard = !error.child("error-message").empty();
  std::string text = text_at(error, standard ? "error-message" : "message");
  if (text.empty()) text = text_at(error, "error-tag");
  const std::string path = text_at(error, standard ? "error-path" : "edit-path");
  const std::string word = text_at(error, standard ? "error-info/bad-element" : "statement");
  if (!word.empty()) text += fmt::format(" at '{}'", word);
  if (!path.empty()) text += " in " + path;
  return text;
}

// As in "configuration database locked by: root terminal p0 (pid 1234)". A session's id is its pid.
int lock_holder_in(Element error) {
  const std::string message = text_at(error, "error-message");
  const size_t pid = message.find("(pid ");
  int session = 0;
  if (pid != std::string::npos) std::from_chars(&message[pid + 5], &message[message.size()], session);
  return session;
}

class Reply {
 public:
  explicit Reply(std::string_view text) {
    const auto load = [&](std::string_view xml) {
      return document_.load_buffer(xml.data(), xml.size(), pugi::parse_default | pugi::parse_trim_pcdata,
                                   pugi::encoding_utf8);
    };
    const pugi::xml_parse_result result = load(text);
    if (!result && !load(with_engine_closed(text))) {
      throw_unreadable(fmt::format("is not XML ({})", result.description()));
    }
    // `rfc-compliant` adds prefixes.
    document_.find_node([](Element element) {
      const std::string_view name = element.name();
      const size_t colon = name.find(':');
      if (colon != std::string_view::npos) element.set_name(std::string(name.substr(colon + 1)).c_str());
      return false;
    });
    throw_errors();
  }

  std::vector<Element> all(std::string_view name) const { return elements_named(document_, name); }

  Element first(std::string_view name) const {
    const Element found = document_.find_node([&](Element element) { return element.name() == name; });
    if (!found) throw_unreadable(fmt::format("has no <{}>", name));
    return found;
  }

 private:
  // Some releases never close the <routing-engine> of a commit's reply.
  static std::string with_engine_closed(std::string_view text) {
    std::string mended(text);
    const size_t last_tag = mended.rfind("</");
    if (last_tag != std::string::npos) mended.insert(last_tag, "</routing-engine>");
    return mended;
  }

  void throw_errors() const {
    std::vector<Element> errors = all("rpc-error");
    std::erase_if(errors, [](Element error) { return text_at(error, "error-severity") == "warning"; });
    for (const Element error : all("error")) {
      if (!error.child("message").empty()) errors.push_back(error);
    }
    if (errors.empty()) return;
    std::vector<std::string> messages;
    int session = 0;
    for (const Element error : errors) {
      if (messages.size() < kMaxErrorsShown) messages.push_back(describe_error(error));
      session = std::max(session, lock_holder_in(error));
    }
    throw RefusedRequest(fmt::format("{}", fmt::join(messages, " / ")), session);
  }

  pugi::xml_document document_;
};

// Old releases give it only as in "JUNOS Base OS boot [11.4R1.6]".
std::string version_of(Element software) {
  std::string version = text_at(software, "junos-version");
  if (!version.empty()) return version;
  const std::string comment = text_at(software, "package-information/comment");
  const size_t open = comment.find('[');
  return open == std::string::npos ? "" : comment.substr(open + 1, comment.find(']', open) - open - 1);
}

}  // namespace

int read_session_id(std::string_view hello) {
  return static_cast<int>(required_count(Reply(hello).first("hello"), "session-id"));
}

void check_reply(std::string_view reply) { Reply(reply).first("rpc-reply"); }

SwitchIdentity read_identity(std::string_view reply) {
  const Reply parsed(reply);
  const Element software = parsed.first("software-information");
  return {text_at(software, "host-name"), text_at(software, "product-model"), version_of(software)};
}

std::string read_set_text(std::string_view reply) {
  return Reply(reply).first("configuration-set").text().get();
}

std::vector<CommitEntry> read_commits(std::string_view reply) {
  const Reply parsed(reply);
  std::vector<CommitEntry> commits;
  for (const Element entry : parsed.first("commit-information").children("commit-history")) {
    CommitEntry commit{text_at(entry, "date-time"), text_at(entry, "user"), text_at(entry, "log")};
    for (const Element note : entry.children()) {
      const std::string text = tidy_text(note);
      commit.tentative |= text.starts_with("commit confirmed, rollback in") || text == "rollback pending";
    }
    commits.push_back(std::move(commit));
  }
  return commits;
}

SwitchCounters read_counters(std::string_view reply) {
  const Reply parsed(reply);
  SwitchCounters filters;
  for (const Element filter : parsed.all("filter-information")) {
    const std::string name = text_at(filter, "filter-name");
    if (!is_our_name(name)) continue;
    FilterCounters& counters = filters[name];
    for (const Element counter : filter.children("counter")) {
      counters[counter.child_value("counter-name")] = {required_count(counter, "packet-count"),
                                                       required_count(counter, "byte-count")};
    }
  }
  return filters;
}

std::vector<PortStatus> read_ports(std::string_view reply) {
  const Reply parsed(reply);
  std::vector<PortStatus> ports;
  for (const Element port : parsed.all("physical-interface")) {
    const auto count = [&](const char* path) { return count_at(port, path).value_or(0); };
    ports.push_back({
        .name = text_at(port, "name"),
        .up = text_at(port, "admin-status") == "up" && text_at(port, "oper-status") == "up",
        .mtu = static_cast<int>(count_at(port, "mtu").value_or(kDefaultMtu)),
        .input = {count("traffic-statistics/input-packets"), count("traffic-statistics/input-bytes")},
        .output = {count("traffic-statistics/output-packets"), count("traffic-statistics/output-bytes")},
        .input_drops = count("input-error-list/input-drops") + count("input-error-list/input-discards"),
        .output_drops = count("output-error-list/output-drops"),
        .oversized = count("ethernet-mac-statistics/input-oversized-frames"),
    });
  }
  return ports;
}

VlanMembers read_vlan_members(std::string_view reply) {
  const Reply parsed(reply);
  VlanMembers vlans;
  for (const Element vlan : parsed.all("l2ng-l2ald-vlan-instance-group")) {
    std::vector<std::string>& members = vlans[text_at(vlan, "l2ng-l2rtb-vlan-name")];
    for (const Element member : elements_named(vlan, "l2ng-l2rtb-vlan-member-interface")) {
      std::string port = port_of_interface(tidy_text(member));
      if (!port.empty()) members.push_back(std::move(port));
    }
  }
  return vlans;
}

std::vector<Neighbour> read_neighbours(std::string_view reply) {
  const Reply parsed(reply);
  std::vector<Neighbour> neighbours;
  for (const Element neighbour : parsed.all("lldp-neighbor-information")) {
    std::string port = text_at(neighbour, "lldp-local-port-id");
    if (port.empty()) port = text_at(neighbour, "lldp-local-interface");
    neighbours.push_back({port_of_interface(port), text_at(neighbour, "lldp-remote-chassis-id"),
                          text_at(neighbour, "lldp-remote-system-name")});
  }
  return neighbours;
}

}  // namespace wiremul
