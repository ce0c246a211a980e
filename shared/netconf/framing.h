// NETCONF 1.0 framing: every message ends with ]]>]]>.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace wiremul {

inline constexpr const char* kBaseNamespace = "urn:ietf:params:xml:ns:netconf:base:1.0";

// A full TCAM's configuration or counters take under 1 MiB.
inline constexpr size_t kMaxNetconfMessage = 64 << 20;

// The bytes to send for `message`, which must not contain the delimiter.
std::string frame_message(std::string_view message);

// Cuts a stream into messages, however it was split into reads.
class MessageReader {
 public:
  explicit MessageReader(size_t limit = kMaxNetconfMessage) : limit_(limit) {}

  void feed(std::string_view bytes) { buffer_ += bytes; }
  // The next whole message, without its delimiter. One longer than the limit is a RunError, whole or not.
  std::optional<std::string> next();

 private:
  size_t limit_;
  std::string buffer_;
  size_t start_ = 0;     // Of the next message.
  size_t searched_ = 0;  // No delimiter begins in [start_, searched_).
};

// Text for an XML element or attribute. It never contains the delimiter.
std::string escape_xml(std::string_view text);

}  // namespace wiremul
