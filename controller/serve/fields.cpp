#include "controller/serve/fields.h"

#include <nlohmann/json.hpp>

#include "controller/serve/api.h"

namespace wiremul {

RequestFields::RequestFields(const nlohmann::json& object, std::string prefix)
    : object_(object), prefix_(std::move(prefix)) {
  if (!object.is_object()) throw InputError("the request's body must be a JSON object");
}

const nlohmann::json* RequestFields::find(const std::string& name) {
  known_.push_back(name);
  const auto found = object_.find(name);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

const nlohmann::json& RequestFields::require(const std::string& name) {
  const nlohmann::json* value = find(name);
  if (value == nullptr) refuse(name, "is missing");
  return *value;
}

bool RequestFields::flag(const std::string& name) {
  const nlohmann::json* value = find(name);
  if (value != nullptr && !value->is_boolean()) refuse(name, "must be true or false");
  return value != nullptr && value->get<bool>();
}

std::optional<std::string> RequestFields::text(const std::string& name) {
  const nlohmann::json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) refuse(name, "must be a string");
  return value->get<std::string>();
}

std::optional<double> RequestFields::number(const std::string& name, double least, double most) {
  const nlohmann::json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number() || value->get<double>() < least || value->get<double>() > most)
    refuse(name, fmt::format("must be a number from {} to {}", least, most));
  return value->get<double>();
}

std::optional<uint32_t> RequestFields::count(const std::string& name, uint32_t most) {
  const nlohmann::json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number_unsigned() || value->get<uint64_t>() > most)
    refuse(name, fmt::format("must be a whole number from 0 to {}", most));
  return value->get<uint32_t>();
}

void RequestFields::allow_only(const std::string& name, const nlohmann::json& neutral) {
  const nlohmann::json* value = find(name);
  if (value != nullptr && *value != neutral)
    refuse(name, fmt::format("is not supported; leave it out, or give {}", json_text(neutral)));
}

void RequestFields::finish() const {
  constexpr size_t kLongestQuotation = 100;
  for (const auto& field : object_.items()) {
    if (!field.value().is_null() && std::ranges::find(known_, field.key()) == known_.end())
      refuse(field.key().substr(0, kLongestQuotation), "is not a known parameter; leave it out");
  }
}

void RequestFields::refuse(const std::string& name, std::string_view problem) const {
  throw ApiError(400, "invalid_value", fmt::format("{}{} {}", prefix_, name, problem), prefix_ + name);
}

}  // namespace wiremul
