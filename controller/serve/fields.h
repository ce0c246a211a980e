#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace wiremul {

// Reads a request's JSON object strictly. Null stands for absent. A fault is an ApiError that names the
// field.
class RequestFields {
 public:
  // `prefix` comes before each name in messages. The object must outlive the reader.
  explicit RequestFields(const nlohmann::json& object, std::string prefix = "");

  const nlohmann::json* find(const std::string& name);
  const nlohmann::json& require(const std::string& name);
  bool flag(const std::string& name);
  std::optional<std::string> text(const std::string& name);
  std::optional<double> number(const std::string& name, double least, double most);
  std::optional<uint32_t> count(const std::string& name, uint32_t most);
  // For what is not supported.
  void allow_only(const std::string& name, const nlohmann::json& neutral);
  // Refuses any field that was not asked for.
  void finish() const;
  [[noreturn]] void refuse(const std::string& name, std::string_view problem) const;

 private:
  const nlohmann::json& object_;
  std::string prefix_;
  std::vector<std::string> known_;
};

}  // namespace wiremul
