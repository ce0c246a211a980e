#include "shared/netconf/framing.h"

#include <algorithm>

#include "shared/base/error.h"

namespace wiremul {
namespace {

constexpr std::string_view kDelimiter = "]]>]]>";
// Some Junos releases drop the session when the delimiter straddles two of their reads.
constexpr size_t kJunosReadSize = 4096;

}  // namespace

std::string frame_message(std::string_view message) {
  std::string framed(message);
  const size_t room = kJunosReadSize - framed.size() % kJunosReadSize;
  if (room < kDelimiter.size()) framed.append(room, '\n');
  return framed += kDelimiter;
}

std::optional<std::string> MessageReader::next() {
  const size_t end = buffer_.find(kDelimiter, searched_);
  const bool whole = end != std::string::npos;
  searched_ = whole ? end : buffer_.size() - std::min(buffer_.size() - start_, kDelimiter.size() - 1);
  if (searched_ - start_ > limit_) throw RunError("a NETCONF message is longer than {} bytes", limit_);
  if (!whole) {
    buffer_.erase(0, start_);
    searched_ -= start_;
    start_ = 0;
    return std::nullopt;
  }
  std::string message = buffer_.substr(start_, end - start_);
  start_ = searched_ = end + kDelimiter.size();
  return message;
}

std::string escape_xml(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

}  // namespace wiremul
