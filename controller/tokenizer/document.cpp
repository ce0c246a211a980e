#include "controller/tokenizer/document.h"

#include "controller/checkpoint/json_file.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

using nlohmann::json;

class DocumentBuilder final : public nlohmann::json_sax<json> {
 public:
  explicit DocumentBuilder(TokenizerDocument& document) : document_(document) {}

  bool null() override { return scalar(nullptr); }
  bool boolean(bool value) override { return scalar(value); }
  bool number_integer(int64_t value) override { return scalar(value); }
  bool number_unsigned(uint64_t value) override { return scalar(value); }
  bool number_float(double value, const std::string&) override { return scalar(value); }
  bool binary(binary_t&) override { return false; }
  bool start_object(size_t) override { return open(json::object(), "vocab", Place::vocabulary); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(size_t, const std::string&, const json::exception&) override { return false; }

  bool key(std::string& name) override {
    key_ = name;
    return true;
  }

  bool string(std::string& text) override {
    if (place_ == Place::merges) {
      document_.merges.push_back(text);
    } else if (place_ == Place::merge_pair) {
      std::string& merge = document_.merges.back();
      merge.append(merge.empty() ? "" : " ").append(text);
    } else {
      store(text);
    }
    return true;
  }

  bool start_array(size_t) override {
    if (place_ != Place::merges) return open(json::array(), "merges", Place::merges);
    document_.merges.emplace_back();
    place_ = Place::merge_pair;
    return true;
  }

 private:
  enum class Place { settings, vocabulary, merges, merge_pair };

  json* store(json value) {
    if (place_ == Place::vocabulary) {
      document_.vocabulary.add(key_, checked_token_id(value));
      return nullptr;
    }
    if (place_ != Place::settings)
      throw InputError("a merge holds {} instead of text; download the model again", value.dump());
    json& slot = open_.empty()              ? document_.settings
                 : open_.back()->is_array() ? open_.back()->emplace_back()
                                            : (*open_.back())[key_];
    slot = std::move(value);
    return &slot;
  }

  bool scalar(json value) {
    store(std::move(value));
    return true;
  }

  // The container is `list` if it is the model's member `list_key`.
  bool open(json container, std::string_view list_key, Place list) {
    const bool in_object = !open_.empty() && open_.back()->is_object();
    open_.push_back(store(std::move(container)));
    if (open_.size() == 2) in_model_ = key_ == "model";
    if (open_.size() == 3 && in_model_ && in_object && key_ == list_key) place_ = list;
    return open_.size() <= kJsonDepthLimit;
  }

  bool close() {
    if (place_ != Place::merge_pair) open_.pop_back();
    place_ = place_ == Place::merge_pair ? Place::merges : Place::settings;
    return true;
  }

  TokenizerDocument& document_;
  std::vector<json*> open_;
  std::string key_;
  Place place_ = Place::settings;
  bool in_model_ = false;
};

}  // namespace

TokenizerDocument parse_tokenizer_document(std::string_view text, std::string_view name) {
  TokenizerDocument document;
  DocumentBuilder builder(document);
  if (text.size() > kJsonByteLimit || !json::sax_parse(text, &builder))
    parse_json(text, name);  // Throws the reason.
  return document;
}

int32_t checked_token_id(const json& id) {
  if (!id.is_number_integer() || id.get<uint64_t>() >= uint64_t{kMaxVocabulary}) {
    throw InputError("token id {:.40} is not a whole number below {}; download the model again", id.dump(),
                     kMaxVocabulary);
  }
  return id.get<int32_t>();
}

}  // namespace wiremul
