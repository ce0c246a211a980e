#include "controller/tokenizer/tokenizer.h"

#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "controller/checkpoint/checkpoint.h"
#include "shared/base/error.h"

namespace wiremul {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

enum SmallToken { kA, kB, kC, kSpace, kBc, kAb, kAbc, kAa, kEnd, kEndTwice };

// `patch` is a JSON merge patch.
std::string small_json(const char* patch = "{}") {
  json document = json::parse(R"({
    "added_tokens": [{"id": 8, "content": "<e>"}, {"id": 9, "content": "<e><e>"}],
    "pre_tokenizer": {"type": "ByteLevel"},
    "model": {"type": "BPE", "merges": ["b c", ["a", "b"], "a a"],
              "vocab": {"a": 0, "b": 1, "c": 2, "Ġ": 3, "bc": 4, "ab": 5, "abc": 6, "aa": 7}}})");
  document.merge_patch(json::parse(patch));
  return document.dump();
}

Tokenizer small_tokenizer(const char* patch = "{}") { return parse_tokenizer(small_json(patch)); }

Checkpoint small_gguf() {
  using Strings = std::vector<std::string>;
  return {.format = Checkpoint::Format::gguf,
          .metadata = {{"tokenizer.ggml.model", std::string("gpt2")},
                       {"tokenizer.ggml.pre", std::string("llama-bpe")},
                       {"tokenizer.ggml.tokens", Strings{"a", "<s>", "<|eot_id|>", "<end>", "[PAD4]"}},
                       {"tokenizer.ggml.token_type", std::vector<int64_t>{1, 3, 3, 3, 5}},
                       {"tokenizer.ggml.merges", Strings{}},
                       {"tokenizer.ggml.bos_token_id", int64_t{1}},
                       {"tokenizer.ggml.eos_token_id", int64_t{3}}}};
}

std::vector<int32_t> end_tokens_of(const Tokenizer& tokenizer) {
  return {tokenizer.end_tokens().begin(), tokenizer.end_tokens().end()};
}

TEST(Tokenizer, MergesByRankThenFromTheLeft) {
  EXPECT_THAT(small_tokenizer().encode("abc ab aaa"), ElementsAre(kA, kBc, kSpace, kAb, kSpace, kAa, kA));
}

TEST(Tokenizer, IgnoreMergesTakesAKnownWordWhole) {
  EXPECT_THAT(small_tokenizer(R"({"model": {"ignore_merges": true}})").encode("abc"), ElementsAre(kAbc));
}

TEST(Tokenizer, PrefersTheLongestAddedToken) {
  EXPECT_THAT(small_tokenizer().encode("a<e><e><e>b"), ElementsAre(kA, kEndTwice, kEnd, kB));
}

TEST(Tokenizer, GivesTheBytesOfTokens) {
  const Tokenizer tokenizer = small_tokenizer();
  EXPECT_EQ(tokenizer.size(), 10);
  EXPECT_EQ(tokenizer.bytes(kSpace), " ");
  EXPECT_EQ(tokenizer.bytes(kEnd), "<e>");
  EXPECT_EQ(tokenizer.bytes(10), "");
  EXPECT_EQ(tokenizer.bytes(-1), "");
  EXPECT_EQ(small_tokenizer(R"({"model": {"vocab": {"abc": null, "ÿĀŃ": 6}}})").bytes(6),
            std::string("\xFF\0\xAD", 3));
}

TEST(Tokenizer, NamesTheOffsetOfInvalidUtf8) {
  EXPECT_THAT([] { small_tokenizer().encode("abc\xE2\x82"); },
              ThrowsMessage<InputError>(HasSubstr("offset 3")));
}

TEST(Tokenizer, RefusesByName) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"model": {"type": "Unigram"}})", "Unigram"},
      {R"({"model": {"type": "WordPiece"}})", "WordPiece"},
      {R"({"model": {"byte_fallback": true}})", "SentencePiece"},
      {R"({"model": {"dropout": 0.1}})", "dropout"},
      {R"({"model": {"unk_token": "a"}})", "unk_token"},
      {R"({"model": {"end_of_word_suffix": "</w>"}})", "end_of_word_suffix"},
      {R"({"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}]}})", "NFKC"},
      {R"({"pre_tokenizer": {"type": "Metaspace"}})", "Metaspace"},
      {R"({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "x+"}}})", "x+"},
      {R"({"pre_tokenizer": {"add_prefix_space": true}})", "add_prefix_space"},
      {R"({"pre_tokenizer": null})", "without ByteLevel"},
      {R"({"post_processor": {"type": "RobertaProcessing"}})", "RobertaProcessing"},
      {R"({"decoder": {"type": "Fuse"}})", "Fuse"},
      {R"({"added_tokens": [{"id": 8, "content": "<e>", "lstrip": true}]})", "lstrip"},
      {R"({"added_tokens": [{"id": 20, "content": "<e>"}]})", "id 20"},
      {R"({"model": {"merges": ["c a"]}})", "'c a'"},
      {R"({"model": {"vocab": {"a": 1}}})", "id 1"},
      {R"({"model": {"vocab": {"a": -1}}})", "id -1"},
      {R"({"model": {"vocab": {"a": 4000000000}}})", "id 4000000000"},
      {R"({"model": {"vocab": []}})", "malformed"},
      {R"({"model": null})", "malformed"},
      {R"({"model": {"merges": [["a", ["b"]]]}})", "instead of text"},
      {R"({"model": {"vocab": {"a": {}}}})", "id {}"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT([&] { small_tokenizer(refused.first); },
                ThrowsMessage<InputError>(HasSubstr(refused.second)));
  }
}

TEST(Tokenizer, RefusesTruncatedAndDeeplyNestedJson) {
  const std::string whole = small_json();
  for (size_t length = 0; length < whole.size(); ++length)
    EXPECT_THROW(parse_tokenizer(whole.substr(0, length)), InputError);
  EXPECT_THAT([] { parse_tokenizer(std::string(100000, '[')); },
              ThrowsMessage<InputError>(HasSubstr("deep")));
}

TEST(Tokenizer, TakesEndTokensFromTheMostSpecificFile) {
  const auto folder =
      std::filesystem::path(testing::TempDir()) / fmt::format("wiremul-tokenizer-{}", ::getpid());
  std::filesystem::create_directory(folder);
  const auto end_tokens_with = [&](const char* file, const std::string& text) {
    std::ofstream(folder / file) << text;
    return end_tokens_of(load_tokenizer(folder));
  };
  EXPECT_THAT(end_tokens_with("tokenizer.json", small_json()), ElementsAre());
  EXPECT_THAT(end_tokens_with("tokenizer_config.json", R"({"eos_token": {"content": "<e>"}})"),
              ElementsAre(kEnd));
  EXPECT_THAT(end_tokens_with("config.json", R"({"eos_token_id": 2})"), ElementsAre(2));
  EXPECT_THAT(end_tokens_with("generation_config.json", R"({"eos_token_id": [9, 8, 500]})"),
              ElementsAre(8, 9));
  std::filesystem::remove_all(folder);
}

TEST(GgufTokenizer, KnowsBosEndAndUnusedTokens) {
  const Tokenizer tokenizer = load_tokenizer(small_gguf());
  EXPECT_THAT(tokenizer.encode("a<end>"), ElementsAre(1, 0, 3));
  EXPECT_THAT(end_tokens_of(tokenizer), ElementsAre(2, 3));
  EXPECT_EQ(tokenizer.bytes(4), "");
}

TEST(GgufTokenizer, RefusesByName) {
  const auto expect_refusal = [](const char* key, const MetadataValue& value, const char* message) {
    Checkpoint checkpoint = small_gguf();
    checkpoint.metadata[key] = value;
    EXPECT_THAT([&] { load_tokenizer(checkpoint); }, ThrowsMessage<InputError>(HasSubstr(message)));
  };
  expect_refusal("tokenizer.ggml.model", std::string("llama"), "SentencePiece");
  expect_refusal("tokenizer.ggml.pre", std::string("tekken"), "tekken");
  expect_refusal("tokenizer.ggml.bos_token_id", int64_t{5}, "token 5");
  expect_refusal("tokenizer.ggml.token_type", std::vector<int64_t>{1}, "1 token types");
  expect_refusal("tokenizer.ggml.tokens", true, "wrong type");
}

}  // namespace
}  // namespace wiremul
