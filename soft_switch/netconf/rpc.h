// What the handlers of requests have in common.
#pragma once

#include <map>
#include <optional>
#include <pugixml.hpp>
#include <span>
#include <string>
#include <string_view>

#include "soft_switch/netconf/session.h"

namespace wiremul {

inline constexpr const char* kSoftJunosRelease = "21.4R3";
inline constexpr const char* kRoutingEngineName = "fpc0";

struct RpcCall {
  JunosDevice& device;
  const SessionUser& login;
  pugi::xml_node request;  // The element inside <rpc>.
  pugi::xml_node reply;    // <rpc-reply>, to be filled.
};

// By the request's element. A handler may throw RpcRefusal.
using RpcTable = std::map<std::string_view, void (*)(RpcCall&)>;

const RpcTable& configuration_rpcs();
const RpcTable& listing_rpcs();
const RpcTable& operational_rpcs();

// Clients choose their own namespace prefixes, so requests are read without them.
std::string_view unprefixed_name(pugi::xml_node element);
pugi::xml_node request_child(pugi::xml_node parent, std::string_view name);
// A child's text, without the white space around it.
std::optional<std::string> request_argument(pugi::xml_node parent, std::string_view name);
// Both throw RpcRefusal for anything else than a number in range.
int number_within(const std::string& word, int lowest, int highest);
int rollback_number(pugi::xml_node request);

void add_text(pugi::xml_node parent, const char* name, const std::string& text);
void add_complaints(pugi::xml_node parent, std::span<const RpcComplaint> complaints);

}  // namespace wiremul
