#include "controller/hub/repository.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <thread>

#include "controller/checkpoint/json_file.h"
#include "shared/base/interrupt.h"

namespace wiremul {
namespace {

constexpr int kTriesWithoutProgress = 4;
constexpr std::chrono::milliseconds kFirstRetryPause{250};
constexpr size_t kMaxListingBytes = 32 << 20;

// `progress` is how far the attempts have come. One that gets further than those before it is not counted.
void with_retries(const std::function<void()>& attempt, const uint64_t& progress = 0) {
  uint64_t furthest = progress;
  for (int failures = 0;;) {
    try {
      return attempt();
    } catch (const TransientError&) {
      if (progress > furthest) failures = 0;
      furthest = std::max(furthest, progress);
      if (++failures == kTriesWithoutProgress) throw;
      std::this_thread::sleep_for(kFirstRetryPause * (1 << (failures - 1)));
      throw_if_interrupted();
    }
  }
}

std::string bare_etag(std::string etag) {
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

}  // namespace

Repository::Repository(std::string id) : id_(std::move(id)), http_(hub_access()) {}

void Repository::send(const HttpRequest& request, std::string_view subject) {
  const long status = http_.send(request);
  if (status < (request.follow_redirects ? 300 : 400)) return;
  // To a stranger the hub answers 401 for a repository that does not exist, too.
  if (status == 401) {
    throw InputError(
        "{} is private or does not exist (HTTP 401); check the name, or set HF_TOKEN to a valid token",
        subject);
  }
  if (status == 403) {
    throw InputError(
        "access to {} is forbidden (HTTP 403); accept the model's terms on the hub, and set HF_TOKEN to a "
        "token of that account",
        subject);
  }
  if (status == 404) throw InputError("{} is not on the hub (HTTP 404); check the name", subject);
  throw RunError("the hub answered HTTP {} for {}; check HF_ENDPOINT", status, subject);
}

Revision Repository::main_revision() try {
  std::string body;
  const auto append = [&](std::string_view block) {
    body += block;
    if (body.size() > kMaxListingBytes)
      throw RunError("the list of files in {} is over the limit of {} bytes", id_, kMaxListingBytes);
  };
  with_retries([&] {
    body.clear();
    send({.path = fmt::format("/api/models/{}/revision/main", id_), .on_body = append}, id_);
  });
  const nlohmann::json listing = parse_json(body, "the hub's answer");
  Revision revision{listing.at("sha").get<std::string>()};
  for (const auto& file : listing.at("siblings"))
    revision.files.push_back(file.at("rfilename").get<std::string>());
  return revision;
} catch (const nlohmann::json::exception&) {
  throw RunError("the hub's answer does not list the files of {}; check HF_ENDPOINT", id_);
}

RemoteFile Repository::describe(const std::string& commit, const std::string& name) {
  RemoteFile file{name, escape_url_path(fmt::format("/{}/resolve/{}/{}", id_, commit, name))};
  const std::string subject = id_ + '/' + name;
  with_retries([&] {
    // The redirect to a large file's storage describes the file, and the storage may not answer a HEAD.
    send({.path = file.url_path, .follow_redirects = false}, subject);
    if (http_.status() >= 300 && http_.header("X-Linked-Size").empty())
      send({.path = file.url_path}, subject);
  });
  const auto linked_or_own = [&](const char* linked, const char* own) {
    const std::string value = http_.header_of_any_hop(linked);
    return value.empty() ? http_.header(own) : value;
  };
  file.etag = bare_etag(linked_or_own("X-Linked-Etag", "ETag"));
  const std::string size = linked_or_own("X-Linked-Size", "Content-Length");
  if (file.etag.empty() ||
      std::from_chars(size.data(), size.data() + size.size(), file.size).ec != std::errc()) {
    throw RunError("the hub gave no ETag or no size for {}; check HF_ENDPOINT", subject);
  }
  return file;
}

void Repository::download(const RemoteFile& file, uint64_t offset,
                          const std::function<void(uint64_t, std::string_view)>& write) {
  const std::string subject = id_ + '/' + file.name;
  const auto attempt = [&] {
    bool started = false;
    const auto receive = [&](std::string_view block) {
      if (!std::exchange(started, true)) {
        if (http_.status() != 206) {
          offset = 0;
        } else if (!http_.header("Content-Range").starts_with(fmt::format("bytes {}-", offset))) {
          throw RunError("the hub sent another part of {} than was asked for; check HF_ENDPOINT", subject);
        }
      }
      if (block.size() > file.size - offset) {
        throw RunError("the hub sent more than the {} bytes of {}; check HF_ENDPOINT", file.size, subject);
      }
      write(offset, block);
      offset += block.size();
    };
    if (offset < file.size) send({.path = file.url_path, .first_byte = offset, .on_body = receive}, subject);
    if (offset < file.size)
      throw TransientError("{} ended after {} of {} bytes", file.name, offset, file.size);
  };
  with_retries(attempt, offset);
}

}  // namespace wiremul
