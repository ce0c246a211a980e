#include "controller/tokenizer/tokenizer.h"

#include <algorithm>
#include <set>

#include "controller/checkpoint/checkpoint.h"
#include "controller/tokenizer/added_tokens.h"
#include "controller/tokenizer/bpe.h"
#include "controller/tokenizer/spec.h"
#include "controller/tokenizer/unicode.h"
#include "controller/tokenizer/utf8.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

// Positions in a word are 32-bit, and NFC can triple a text.
constexpr size_t kMaxEncodedBytes = size_t{512} << 20;

}  // namespace

struct Tokenizer::Tables {
  explicit Tables(TokenizerSpec spec)
      : nfc(spec.nfc),
        raw_tokens(spec, false),
        normalized_tokens(spec, true),
        splitter(spec.split_rules),
        bpe(std::move(spec.vocabulary), spec.merges, spec.ignore_merges) {
    bytes.reserve(bpe.vocabulary().by_id().size() + spec.added_tokens.size());
    for (const std::string& token : bpe.vocabulary().by_id()) bytes.push_back(unspell(token));
    for (const AddedToken& token : spec.added_tokens) {
      bytes.resize(std::max<size_t>(bytes.size(), token.id + 1));
      bytes[token.id] = token.text;
    }
    if (bytes.empty()) throw InputError("the tokenizer's vocabulary is empty; download the model again");
    prefix = checked(spec.prefix);
    suffix = checked(spec.suffix);
    // An end token that the vocabulary lacks, as when a small model keeps a default, is never generated.
    for (const int64_t id : std::set(spec.end_tokens.begin(), spec.end_tokens.end())) {
      if (has(id)) end_tokens.push_back(static_cast<int32_t>(id));
    }
  }

  bool has(int64_t id) const { return id >= 0 && id < std::ssize(bytes); }

  std::vector<int32_t> checked(const std::vector<int64_t>& ids) const {
    for (const int64_t id : ids) {
      if (!has(id)) throw InputError("the tokenizer adds token {}, which is not in its vocabulary", id);
    }
    return {ids.begin(), ids.end()};
  }

  bool nfc;
  AddedTokens raw_tokens;
  AddedTokens normalized_tokens;
  Splitter splitter;
  Bpe bpe;
  std::vector<std::string> bytes;
  std::vector<int32_t> prefix;
  std::vector<int32_t> suffix;
  std::vector<int32_t> end_tokens;
};

Tokenizer::Tokenizer(TokenizerSpec spec) : tables_(std::make_shared<Tables>(std::move(spec))) {}

std::vector<int32_t> Tokenizer::encode(std::string_view text) const {
  if (text.size() > kMaxEncodedBytes) {
    throw InputError("the text is over the limit of {} bytes; split it", kMaxEncodedBytes);
  }
  require_utf8(text, "the text");
  std::vector<int32_t> tokens = tables_->prefix;
  Bpe::Scratch scratch;
  const auto encode_word = [&](std::string_view word) { tables_->bpe.append_tokens(word, tokens, scratch); };
  const auto encode_plain = [&](std::string_view plain) { tables_->splitter.split(plain, encode_word); };
  tables_->raw_tokens.split(text, tokens, [&](std::string_view piece) {
    tables_->normalized_tokens.split(tables_->nfc ? to_nfc(piece) : piece, tokens, encode_plain);
  });
  tokens.insert(tokens.end(), tables_->suffix.begin(), tables_->suffix.end());
  return tokens;
}

std::string_view Tokenizer::bytes(int32_t token) const {
  return tables_->has(token) ? tables_->bytes[token] : std::string_view();
}

std::span<const int32_t> Tokenizer::end_tokens() const { return tables_->end_tokens; }

size_t Tokenizer::size() const { return tables_->bytes.size(); }

Tokenizer load_tokenizer(const std::filesystem::path& model) {
  if (std::filesystem::is_directory(model)) return Tokenizer(spec_from_folder(model));
  return load_tokenizer(open_checkpoint(model));
}

Tokenizer load_tokenizer(const Checkpoint& checkpoint) {
  return Tokenizer(checkpoint.format == Checkpoint::Format::gguf ? spec_from_gguf(checkpoint)
                                                                 : spec_from_folder(checkpoint.path));
}

Tokenizer parse_tokenizer(std::string_view json) { return Tokenizer(spec_from_json(json)); }

}  // namespace wiremul
