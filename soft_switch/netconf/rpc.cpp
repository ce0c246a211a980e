#include "soft_switch/netconf/rpc.h"

#include <fmt/core.h>

#include "shared/base/text.h"
#include "shared/netconf/read_config.h"

namespace wiremul {

std::string_view unprefixed_name(pugi::xml_node element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

pugi::xml_node request_child(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([name](pugi::xml_node child) { return unprefixed_name(child) == name; });
}

std::optional<std::string> request_argument(pugi::xml_node parent, std::string_view name) {
  const pugi::xml_node element = request_child(parent, name);
  if (!element) return std::nullopt;
  std::string text;
  for (const pugi::xml_node part : element) text += part.value();  // CDATA and comments cut text into parts.
  return std::string(trimmed(text));
}

int number_within(const std::string& word, int lowest, int highest) {
  if (const auto number = read_number(word, lowest, highest)) return *number;
  throw syntax_error(word, fmt::format("Value {} is not within range ({}..{})", word, lowest, highest));
}

int rollback_number(pugi::xml_node request) {
  return number_within(request.attribute("rollback").as_string("0"), 0, kOldestRollback);
}

void add_text(pugi::xml_node parent, const char* name, const std::string& text) {
  parent.append_child(name).text() = text.c_str();
}

void add_complaints(pugi::xml_node parent, std::span<const RpcComplaint> complaints) {
  for (const RpcComplaint& complaint : complaints) {
    pugi::xml_node error = parent.append_child("rpc-error");
    if (!complaint.tag.empty()) {
      add_text(error, "error-type", complaint.path.empty() ? "protocol" : "application");
      add_text(error, "error-tag", complaint.tag);
    }
    add_text(error, "error-severity", complaint.warning ? "warning" : "error");
    if (!complaint.path.empty()) add_text(error, "error-path", complaint.path);
    add_text(error, "error-message", '\n' + complaint.message + '\n');
    if (complaint.lock_holder != 0) {
      add_text(error.append_child("error-info"), "session-id", std::to_string(complaint.lock_holder));
    }
    if (!complaint.bad_element.empty()) {
      add_text(error.append_child("error-info"), "bad-element", complaint.bad_element);
    }
  }
}

}  // namespace wiremul
