#pragma once

#include <string>
#include <string_view>

namespace wiremul {

// A reply as it came, without secrets, user names, or configuration and counters that are not ours.
// It works on the text, because the replies that most need reporting are those that do not parse.
std::string redact_reply(std::string_view reply);

}  // namespace wiremul
