#include "controller/serve/access.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <strings.h>

#include <algorithm>
#include <cstdlib>

#include "shared/base/files.h"
#include "shared/base/process.h"
#include "shared/base/text.h"

namespace wiremul {
namespace {

constexpr const char* kKeyVariable = "WIREMUL_API_KEY";
constexpr size_t kMostKeyBytes = 4096;

// No name is looked up, since whoever owns a name can point it at loopback.
bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (::inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
  if (::inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return ::strcasecmp(host.c_str(), "localhost") == 0;
}

std::string without_port(const std::string& authority) {
  if (authority.starts_with('[')) return authority.substr(1, authority.find(']') - 1);
  return authority.substr(0, authority.find(':'));
}

// Digests have one length, so comparing them tells nothing about the key's.
std::array<unsigned char, SHA256_DIGEST_LENGTH> digest_of(std::string_view key) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  ::SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
  return digest;
}

std::string_view checked_key(std::string_view key, std::string_view origin) {
  key = trimmed(without_byte_order_mark(key));
  // The HTTP library undoes percent escapes in headers.
  const auto usable = [](char c) { return c > ' ' && c <= '~' && c != '%'; };
  if (key.empty() || !std::ranges::all_of(key, usable)) {
    throw InputError(
        "the API key in {} must be one word of ASCII without %; `openssl rand -hex 32` makes one", origin);
  }
  return key;
}

}  // namespace

AccessRules::AccessRules(const ServeConfig& config) {
  const std::string variable = environment_text(kKeyVariable);
  if (!config.api_key_file.empty()) {
    key_digest_ =
        digest_of(checked_key(read_file(config.api_key_file, kMostKeyBytes), config.api_key_file.string()));
  } else if (!variable.empty()) {
    key_digest_ = digest_of(checked_key(variable, kKeyVariable));
  } else if (!is_loopback(config.host)) {
    throw InputError("{} is not a loopback address, so it needs an API key; set serve.api_key_file or {}",
                     config.host, kKeyVariable);
  }
  ::unsetenv(kKeyVariable);  // The workers have no use for it.
}

void AccessRules::refuse_web_pages(const ApiRequest& request) const {
  const std::string host = request.header("Host");
  const std::string origin = request.header("Origin");
  const std::string site = request.header("Sec-Fetch-Site");
  if ((!origin.empty() && origin != "http://" + host) ||
      (!site.empty() && site != "none" && site != "same-origin"))
    throw ApiError(403, "foreign_origin", "requests from other web pages are refused; use an API client");
  // A page whose own name now points here looks like our own origin, but it lacks the key.
  if (!key_digest_ && !host.empty() && !is_loopback(without_port(host))) {
    throw ApiError(403, "foreign_host",
                   "without an API key, the Host header must name loopback; use localhost, or set a key");
  }
}

void AccessRules::require_key(const ApiRequest& request) const {
  if (!key_digest_) return;
  constexpr std::string_view kScheme = "Bearer ";
  const std::string header = request.header("Authorization");
  const bool bearer = ::strncasecmp(header.c_str(), kScheme.data(), kScheme.size()) == 0;
  const auto offered = digest_of(bearer ? header.substr(kScheme.size()) : "");
  if (::CRYPTO_memcmp(offered.data(), key_digest_->data(), offered.size()) != 0)
    throw ApiError(401, "invalid_api_key", "the API key is missing or wrong; send Authorization: Bearer KEY");
}

}  // namespace wiremul
