#include "controller/tokenizer/added_tokens.h"

#include <algorithm>
#include <span>

#include "controller/tokenizer/unicode.h"
#include "controller/tokenizer/utf8.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

// Bounds the work for each byte of text.
constexpr size_t kMaxAddedTokenBytes = 1024;

}  // namespace

AddedTokens::AddedTokens(const TokenizerSpec& spec, bool normalized) {
  for (AddedToken token : spec.added_tokens) {
    if (token.normalized != normalized || token.text.empty()) continue;
    if (token.text.size() > kMaxAddedTokenBytes) {
      throw InputError("added token {} is over the limit of {} bytes", token.id, kMaxAddedTokenBytes);
    }
    require_utf8(token.text, "an added token");
    if (normalized && spec.nfc) token.text = to_nfc(token.text);
    sorted_.push_back(std::move(token));
  }
  std::ranges::stable_sort(sorted_, {}, &AddedToken::text);
}

const AddedToken* AddedTokens::longest_prefix(std::string_view text) const {
  const AddedToken* longest = nullptr;
  std::span<const AddedToken> matching = sorted_;
  for (size_t i = 0; i < text.size() && !matching.empty(); ++i) {
    const auto byte_at = [i](const AddedToken& token) {
      return i < token.text.size() ? static_cast<uint8_t>(token.text[i]) : -1;
    };
    const int byte = static_cast<uint8_t>(text[i]);
    const auto first = std::ranges::lower_bound(matching, byte, {}, byte_at);
    matching = {first, std::ranges::upper_bound(first, matching.end(), byte, {}, byte_at)};
    if (!matching.empty() && matching[0].text.size() == i + 1) longest = matching.data();
  }
  return longest;
}

void AddedTokens::split(std::string_view text, std::vector<int32_t>& tokens,
                        const std::function<void(std::string_view)>& encode) const {
  for (size_t at = 0; at < text.size() && !sorted_.empty();) {
    const AddedToken* token = longest_prefix(text.substr(at));
    if (token == nullptr) {
      ++at;
      continue;
    }
    if (at > 0) encode(text.substr(0, at));
    tokens.push_back(token->id);
    text.remove_prefix(std::exchange(at, 0) + token->text.size());
  }
  if (!text.empty()) encode(text);
}

}  // namespace wiremul
