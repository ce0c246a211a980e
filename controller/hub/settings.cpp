#include "controller/hub/settings.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "shared/base/error.h"
#include "shared/base/files.h"
#include "shared/base/process.h"
#include "shared/base/text.h"

namespace wiremul {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxTokenFileBytes = 1 << 16;

fs::path user_home() {
  fs::path home = environment_text("HOME");
  if (home.empty()) throw InputError("there is no home folder for the model cache; set HF_HOME");
  return home;
}

// Empty if the variable is not set.
fs::path environment_path(const char* variable) {
  const std::string value = environment_text(variable);
  return value.starts_with("~/") ? user_home() / value.substr(2) : fs::path(value);
}

fs::path hugging_face_home() {
  if (fs::path home = environment_path("HF_HOME"); !home.empty()) return home;
  const fs::path cache = environment_path("XDG_CACHE_HOME");
  return (cache.empty() ? user_home() / ".cache" : cache) / "huggingface";
}

std::string read_access_token() {
  std::string token = environment_text("HF_TOKEN");
  if (token.empty()) {
    fs::path file = environment_path("HF_TOKEN_PATH");
    if (file.empty()) file = hugging_face_home() / "token";
    if (fs::exists(file)) token = read_file(file, kMaxTokenFileBytes);
  }
  token = std::string(trimmed(token));
  if (!std::ranges::all_of(token, [](unsigned char c) { return std::isgraph(c) != 0; })) {
    throw InputError(
        "the Hugging Face token holds a space or a special character; set HF_TOKEN to the token alone");
  }
  return token;
}

}  // namespace

fs::path hub_cache_folder() {
  const fs::path cache = environment_path("HF_HUB_CACHE");
  return cache.empty() ? hugging_face_home() / "hub" : cache;
}

bool hub_is_offline() {
  const std::string value = environment_text("HF_HUB_OFFLINE");
  return std::ranges::any_of(std::array{"1", "on", "yes", "true"},
                             [&](const char* word) { return ::strcasecmp(value.c_str(), word) == 0; });
}

HubAccess hub_access() {
  std::string endpoint = environment_text("HF_ENDPOINT", "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  if (!endpoint.starts_with("https://") && !endpoint.starts_with("http://")) {
    throw InputError("HF_ENDPOINT is not a web address; start it with https://");
  }
  const std::string timeout = environment_text("HF_HUB_DOWNLOAD_TIMEOUT", "30");
  const int seconds = parse_integer<int>(timeout).value_or(0);
  if (seconds <= 0) {
    throw InputError("HF_HUB_DOWNLOAD_TIMEOUT is '{}'; set it to a whole number of seconds", timeout);
  }
  return {endpoint, read_access_token(), std::chrono::seconds(seconds)};
}

}  // namespace wiremul
