#include "controller/cli/inputs.h"

#include <spdlog/spdlog.h>

#include <optional>

#include "controller/cli/progress.h"
#include "controller/tokenizer/utf8.h"
#include "shared/base/error.h"
#include "shared/base/files.h"
#include "shared/base/text.h"

namespace wiremul {

std::string chosen_model(const std::string& option, const Config& config) {
  if (option.empty() && config.model.name.empty()) {
    throw InputError("no model was named; add --model, or model.name in the file of --config");
  }
  return option.empty() ? config.model.name : option;
}

std::filesystem::path fetch_model(const std::string& name, ModelFiles needed,
                                  const DownloadObserver& observer) {
  std::optional<Progress> progress;
  std::string file;
  bool waited = false;
  return resolve_model(name, needed, [&](const DownloadProgress& download) {
    if (observer) observer(download);
    const auto done = static_cast<double>(download.done);
    if (download.waiting) {
      if (!std::exchange(waited, true)) spdlog::info("waiting for another download of {}", download.file);
    } else if (progress && download.file == file) {
      progress->reach(done);
    } else if (download.total > 0) {
      file = download.file;
      progress.emplace("downloading " + file, static_cast<double>(download.total), done);
    }
  });
}

std::string read_text(const std::filesystem::path& path) {
  constexpr size_t kMostBytes = size_t{256} << 20;
  std::string text = read_file(path, kMostBytes);
  require_utf8(text, path.string());
  text = without_byte_order_mark(text);
  if (text.find("\r\n") != std::string::npos) {
    spdlog::warn("{} has CRLF line ends, and each CR is tokenized as text; dos2unix removes them",
                 path.string());
  }
  return text;
}

}  // namespace wiremul
