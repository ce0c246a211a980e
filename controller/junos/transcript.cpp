#include "controller/junos/transcript.h"

#include <algorithm>
#include <array>
#include <sstream>

namespace wiremul {
namespace {

constexpr std::string_view kLeftOut = "[left out]";

constexpr auto kPrivateElements = std::to_array<std::string_view>({
    "configuration",
    "configuration-output",
    "configuration-text",
    "database-status-information",
    "description",
    "host-name",
    "lldp-neighbor-information",
    "logical-interface",
    "user",
});
// These stay if they name something of ours.
constexpr auto kSharedElements =
    std::to_array<std::string_view>({"filter-information", "l2ng-l2ald-vlan-instance-group", "log"});

// Where the next tag called `name` starts, with any prefix: an opening tag, or else a closing one.
size_t find_tag(std::string_view text, std::string_view name, size_t from, bool closing) {
  for (size_t at = text.find('<', from); at != std::string_view::npos; at = text.find('<', at + 1)) {
    std::string_view tag = text.substr(at + 1);
    if (tag.starts_with('/') != closing) continue;
    tag.remove_prefix(closing ? 1 : 0);
    tag = tag.substr(0, tag.find_first_of(" \t\r\n/<>"));
    if (tag.substr(tag.find(':') + 1) == name) return at;
  }
  return std::string_view::npos;
}

// Passes what is inside each such element through `edit`. One that is never closed runs to the end.
template <class Edit>
std::string edit_elements(std::string_view text, std::string_view name, Edit edit) {
  std::string edited;
  size_t done = 0;
  while (true) {
    const size_t inside = text.find('>', find_tag(text, name, done, false));
    if (inside == std::string_view::npos) return edited += text.substr(done);
    edited += text.substr(done, inside + 1 - done);
    done = inside + 1;
    if (text[inside - 1] == '/') continue;
    const size_t end = std::min(find_tag(text, name, done, true), text.size());
    edited += edit(text.substr(done, end - done));
    done = end;
  }
}

std::string our_lines(std::string_view configuration) {
  std::istringstream lines{std::string(configuration)};
  std::string kept = "\n";
  for (std::string line; std::getline(lines, line);) {
    const auto is = [&](std::string_view start) { return line.starts_with(start); };
    const bool ours = is("set firewall family ethernet-switching filter wiremul-") ||
                      is("set vlans wiremul-") ||
                      is("set forwarding-options port-mirroring instance wiremul-") ||
                      (is("set interfaces ") && line.find(" vlan members wiremul-") != std::string::npos);
    if (ours && line.find(" description ") == std::string::npos) kept += line + '\n';
  }
  return kept;
}

// Junos writes hashes and encrypted secrets as $6$... and $9$..., and an error may quote one.
std::string without_hashes(std::string_view text) {
  std::string kept;
  for (size_t at = 0; (at = text.find('$')) != std::string_view::npos;) {
    kept.append(text.substr(0, at)).append(kLeftOut);
    text.remove_prefix(std::min(text.find_first_of(" \t\r\n\"'<", at), text.size()));
  }
  return kept += text;
}

}  // namespace

std::string redact_reply(std::string_view reply) {
  std::string text = edit_elements(reply, "configuration-set", our_lines);
  for (const std::string_view name : kPrivateElements) {
    text = edit_elements(text, name, [](std::string_view) { return kLeftOut; });
  }
  for (const std::string_view name : kSharedElements) {
    text = edit_elements(text, name, [](std::string_view inside) {
      return inside.find("wiremul") == std::string_view::npos ? kLeftOut : inside;
    });
  }
  return without_hashes(text);
}

}  // namespace wiremul
