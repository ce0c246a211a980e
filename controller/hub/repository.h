#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "controller/hub/http.h"

namespace wiremul {

struct Revision {
  std::string commit;
  std::vector<std::string> files;
};

struct RemoteFile {
  std::string name;
  std::string url_path;
  std::string etag;  // Names the file's blob. For a file in LFS it is the SHA-256 of the contents.
  uint64_t size = 0;
};

// A model repository on the hub. Each call retries, and throws TransientError when its tries are spent.
class Repository {
 public:
  explicit Repository(std::string id);

  Revision main_revision();
  RemoteFile describe(const std::string& commit, const std::string& name);

  // Gives `write` the contents from `offset` on, as an offset and a block. A server that cannot resume starts
  // again at offset 0.
  void download(const RemoteFile& file, uint64_t offset,
                const std::function<void(uint64_t, std::string_view)>& write);

 private:
  void send(const HttpRequest& request, std::string_view subject);

  std::string id_;
  HttpClient http_;
};

}  // namespace wiremul
