#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "controller/hub/hub.h"
#include "controller/hub/repository.h"

namespace wiremul {

// One commit of one repository in the Hugging Face cache, laid out as huggingface_hub does it:
//
//   models--owner--name/blobs/ETAG                 whole and checked; ETAG.incomplete until then
//   models--owner--name/snapshots/COMMIT/FILE      a link to the blob
//   models--owner--name/.no_exist/COMMIT/FILE      the repository has no such file
//   models--owner--name/refs/main                  holds COMMIT
//   .locks/models--owner--name/ETAG.lock           flock()ed by whoever writes the blob
//
// Commits, ETags and file names come from a server: one that would lead out of this layout is refused.
class Snapshot {
 public:
  Snapshot(const std::string& repository, std::string commit);
  static std::optional<Snapshot> cached_main(const std::string& repository);

  std::filesystem::path folder() const;
  std::filesystem::path path_of(const std::string& file) const;
  std::vector<std::string> files() const;
  bool has(const std::string& file) const;
  bool is_known_absent(const std::string& file) const;

  void fetch(Repository& repository, const std::string& file, const DownloadObserver& observer) const;
  void mark_absent(const std::string& file) const;
  void make_main() const;

 private:
  std::filesystem::path root_;
  std::string commit_;
};

}  // namespace wiremul
