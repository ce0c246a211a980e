#include "controller/checkpoint/json_file.h"

#include <nlohmann/json.hpp>

#include "shared/base/error.h"
#include "shared/base/files.h"

namespace wiremul {
namespace {

// A pass of its own, since the parser's callback takes quadratic time on an array of objects.
bool nests_too_deeply(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      i += c == '\\';
    } else if (c == '[' || c == '{') {
      if (++depth > kJsonDepthLimit) return true;
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
  return false;
}

}  // namespace

nlohmann::json parse_json(std::string_view text, std::string_view name, size_t byte_limit) {
  if (text.size() > byte_limit)
    throw InputError("{} is over the limit of {} bytes of JSON", name, byte_limit);
  if (nests_too_deeply(text)) {
    throw InputError("{} nests JSON more than {} levels deep; check that it is the right file", name,
                     kJsonDepthLimit);
  }
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find("] ") + 2);            // The library's error code.
    reason = reason.substr(0, reason.find("; last read"));  // A quotation of any length.
    throw InputError("{} is not valid JSON ({}); repair it or fetch it again", name, reason.substr(0, 200));
  }
}

nlohmann::json read_json_file(const std::filesystem::path& path, size_t byte_limit) {
  return parse_json(read_file(path, byte_limit), path.string(), byte_limit);
}

}  // namespace wiremul
