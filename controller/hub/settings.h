#pragma once

#include <chrono>
#include <filesystem>
#include <string>

namespace wiremul {

// Each of these reads the environment variables that huggingface_hub reads for the same purpose.
std::filesystem::path hub_cache_folder();
bool hub_is_offline();

struct HubAccess {
  std::string endpoint;
  std::string token;  // May be empty. Never put it in a message.
  std::chrono::seconds stall_limit;
};

HubAccess hub_access();

}  // namespace wiremul
