#include <fmt/core.h>

#include "soft_switch/netconf/outline.h"
#include "soft_switch/netconf/rpc.h"

namespace wiremul {
namespace {

constexpr size_t kMaxSelectedPaths = 256;

void add_outline(pugi::xml_node parent, const Outline& outline) {
  for (const OutlineItem& item : outline) {
    pugi::xml_node element = parent.append_child(item.keyword.c_str());
    if (item.shape == OutlineItem::Shape::kLeaf) {
      element.text() = item.value.c_str();
    } else if (item.shape == OutlineItem::Shape::kFamily) {
      element = element.append_child(item.value.c_str());
    } else if (item.shape != OutlineItem::Shape::kKeyword) {
      add_text(element, "name", item.value);
    }
    if (item.inactive) element.append_attribute("inactive") = "inactive";
    add_outline(element, item.items);
  }
}

// <vlans><vlan><name>blue</name></vlan></vlans> selects the path `vlans blue`.
void collect_paths(pugi::xml_node element, const Words& path, std::vector<Words>& paths) {
  if (path.size() > kMaxStatementWords || paths.size() >= kMaxSelectedPaths) {
    throw syntax_error(element.name(), fmt::format("a filter may have {} paths of {} words",
                                                   kMaxSelectedPaths, kMaxStatementWords));
  }
  const size_t known = paths.size();
  for (const pugi::xml_node child : element) {
    const std::string keyword(unprefixed_name(child));
    if (child.type() != pugi::node_element || keyword == "name") continue;
    Words longer = path;
    const bool only_in_xml = unprefixed_name(element) == keyword + 's' && path.size() == 1;
    if (!only_in_xml) longer.push_back(keyword);
    if (const auto name = request_argument(child, "name")) longer.push_back(*name);
    collect_paths(child, longer, paths);
  }
  if (paths.size() == known) paths.push_back(path);
}

// All of the tree, or what a <configuration> element in `filter` selects.
ConfigDatabase::Snapshot selected(ConfigDatabase::Snapshot tree, pugi::xml_node filter) {
  const pugi::xml_node selection = request_child(filter, "configuration");
  if (!selection) return tree;
  std::vector<Words> paths;
  collect_paths(selection, {}, paths);
  return std::make_shared<ConfigTree>(tree->select(paths));
}

void get_configuration(RpcCall& call) {
  ConfigDatabase& database = call.device.database;
  const std::string source = call.request.attribute("database").as_string("candidate");
  if (source != "candidate" && source != "committed") throw syntax_error(source);
  const auto tree =
      selected(source == "candidate" ? database.candidate() : database.committed(0), call.request);

  const std::string format = call.request.attribute("format").as_string("xml");
  if (call.request.attribute("compare")) {
    const auto before = selected(database.committed(rollback_number(call.request)), call.request);
    add_text(call.reply.append_child("configuration-information"), "configuration-output",
             '\n' + outline_difference(outline_of(*before), outline_of(*tree)));
  } else if (format == "set") {
    add_text(call.reply, "configuration-set", '\n' + set_text(*tree));
  } else if (format == "text") {
    add_text(call.reply, "configuration-text", '\n' + outline_text(outline_of(*tree)));
  } else if (format == "xml") {
    add_outline(call.reply.append_child("configuration"), outline_of(*tree));
  } else {
    throw syntax_error(format, "syntax error, expecting set, text or xml");
  }
}

void get_config(RpcCall& call) {
  ConfigDatabase& database = call.device.database;
  const std::string_view source = unprefixed_name(request_child(call.request, "source").first_child());
  if (source != "candidate" && source != "running") {
    throw syntax_error("source", "syntax error, expecting <candidate/> or <running/>");
  }
  const auto tree = selected(source == "candidate" ? database.candidate() : database.committed(0),
                             request_child(call.request, "filter"));
  add_outline(call.reply.append_child("data").append_child("configuration"), outline_of(*tree));
}

}  // namespace

const RpcTable& listing_rpcs() {
  static const RpcTable table = {{"get-configuration", get_configuration}, {"get-config", get_config}};
  return table;
}

}  // namespace wiremul
