#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace wiremul {

enum class ModelFiles { everything, tokenizer };

struct DownloadProgress {
  std::string_view file;
  uint64_t done = 0;     // Bytes, counting those of an earlier run that is being resumed.
  uint64_t total = 0;    // Each file's last report has done == total.
  bool waiting = false;  // Another process is downloading this file.
};

// Called often while a file downloads, and never for a cached one. May be empty.
using DownloadObserver = std::function<void(const DownloadProgress&)>;

// The local folder or GGUF file for `name`: a path that exists, or a hub name (`owner/repo`, `gpt2`,
// `owner/repo:Q4_K_M`), which is downloaded into the Hugging Face cache unless it is there already.
std::filesystem::path resolve_model(const std::string& name, ModelFiles needed,
                                    const DownloadObserver& observer = {});

}  // namespace wiremul
