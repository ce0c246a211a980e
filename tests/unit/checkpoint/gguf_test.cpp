#include "controller/checkpoint/model_file.h"
#include "tests/unit/checkpoint/scratch_files.h"

namespace wiremul {
namespace {

enum : uint32_t { kU32Value = 4, kStringValue = 8, kArrayValue = 9, kU64Value = 10 };
enum : uint32_t { kF32Tensor = 0, kQ8Tensor = 8, kIq2XsTensor = 17 };

std::string counted(const std::string& text) { return raw<uint64_t>(text.size()) + text; }

std::string array_of(uint32_t type, uint64_t count) { return raw(type) + raw(count); }

struct GgufDraft {
  GgufDraft& key(const std::string& name, uint32_t type, const std::string& value) {
    keys += counted(name) + raw(type) + value;
    ++key_count;
    return *this;
  }

  GgufDraft& key(const std::string& name, uint32_t value) { return key(name, kU32Value, raw(value)); }

  // Axes are fastest first, as in the file.
  GgufDraft& tensor(const std::string& name, uint32_t type, const std::vector<uint64_t>& axes,
                    uint64_t offset) {
    tensors += counted(name) + raw<uint32_t>(axes.size());
    for (const uint64_t axis : axes) tensors += raw(axis);
    tensors += raw(type) + raw(offset);
    ++tensor_count;
    return *this;
  }

  std::string bytes(size_t data_bytes = 256, size_t alignment = 32) const {
    std::string file = "GGUF" + raw(version) + raw(tensor_count) + raw(key_count) + keys + tensors;
    file.resize((file.size() + alignment - 1) / alignment * alignment);
    for (size_t i = 0; i < data_bytes; ++i) file += static_cast<char>(i + 1);
    return file;
  }

  uint32_t version = 3;
  uint64_t tensor_count = 0;
  uint64_t key_count = 0;
  std::string keys;
  std::string tensors;
};

std::string gguf_refusal(const std::string& file) {
  return refusal([&] { parse_gguf(std::as_bytes(std::span(file)), "a.gguf"); });
}

std::string gguf_refusal(const GgufDraft& draft) { return gguf_refusal(draft.bytes()); }

std::string split_part(uint32_t index, const std::string& tensor, uint32_t tensors = 2) {
  GgufDraft draft;
  draft.key("split.no", index).key("split.count", 2).key("split.tensors.count", tensors);
  return draft.tensor(tensor, kF32Tensor, {1}, 0).bytes();
}

using Gguf = ScratchFiles;

TEST_F(Gguf, PlacesTensorsByTheFilesAlignment) {
  GgufDraft draft{.version = 2};
  draft.key("general.alignment", 256).tensor("w", kQ8Tensor, {32, 3}, 0);
  const Checkpoint checkpoint = open_checkpoint(put("no-extension", draft.bytes(102, 256)));
  const Tensor& tensor = checkpoint.tensors.at("w");
  EXPECT_EQ(tensor.type, ElementType::q8_0);
  EXPECT_THAT(tensor.shape, ElementsAre(3, 32));
  EXPECT_EQ(tensor.bytes.size(), 102U);
  EXPECT_EQ(tensor.bytes[0], std::byte{1});
}

TEST_F(Gguf, ListsOtherTypesByName) {
  const auto draft = GgufDraft().tensor("old", kIq2XsTensor, {256}, 0).tensor("new", 999, {5}, 96);
  const auto tensors = open_checkpoint(put("a.gguf", draft.bytes())).tensors;
  EXPECT_EQ(tensors.at("old").type_name, "IQ2_XS");
  EXPECT_EQ(tensors.at("new").type_name, "ggml type 999");
  EXPECT_FALSE(tensors.at("old").type || tensors.at("new").type);
}

TEST_F(Gguf, SkipsNestedArraysAndKeepsHugeIntegersPositive) {
  GgufDraft draft;
  draft.key("nested", kArrayValue, array_of(kArrayValue, 1) + array_of(kStringValue, 1) + counted("x"));
  draft.key("huge", kU64Value, raw(uint64_t{1} << 63));
  const auto metadata = open_checkpoint(put("a.gguf", draft.bytes())).metadata;
  EXPECT_EQ(metadata.size(), 1U);
  EXPECT_EQ(std::get<double>(metadata.at("huge")), 0x1p63);
}

TEST_F(Gguf, RefusesEveryTruncation) {
  GgufDraft draft;
  draft.key("a", kArrayValue, array_of(kStringValue, 1) + counted("x")).tensor("w", kF32Tensor, {2}, 0);
  const std::string file = draft.bytes(8);
  EXPECT_EQ(gguf_refusal(file), "accepted");
  for (size_t size = 4; size < file.size(); ++size) {
    EXPECT_THAT(gguf_refusal(file.substr(0, size)), HasSubstr("truncated"));
  }
}

TEST_F(Gguf, ChecksCountsBeforeAllocating) {
  for (const uint64_t count : {uint64_t{1} << 40, uint64_t{1} << 62, ~uint64_t{0}}) {
    EXPECT_THAT(gguf_refusal(GgufDraft{.tensor_count = count}), HasSubstr("limit"));
    EXPECT_THAT(gguf_refusal(GgufDraft{.key_count = count}), HasSubstr("limit"));
    EXPECT_THAT(gguf_refusal(GgufDraft().key("a", kStringValue, raw(count))), HasSubstr("truncated"));
    for (const uint32_t type : {kU32Value, kU64Value, kStringValue, kArrayValue}) {
      EXPECT_THAT(gguf_refusal(GgufDraft().key("a", kArrayValue, array_of(type, count)).bytes(0)),
                  HasSubstr("truncated"));
    }
  }
}

TEST_F(Gguf, RefusesMalformedMetadata) {
  std::string deep;
  for (int i = 0; i < 100; ++i) deep += array_of(kArrayValue, 1);
  EXPECT_THAT(gguf_refusal(GgufDraft().key("a", kArrayValue, deep)), HasSubstr("nest"));
  EXPECT_THAT(gguf_refusal(GgufDraft().key("a", 13, "")), HasSubstr("unknown type 13"));
  EXPECT_THAT(gguf_refusal(GgufDraft().key("a", 1).key("a", 2)), HasSubstr("twice"));
  EXPECT_THAT(gguf_refusal(GgufDraft().key("general.alignment", 0)), HasSubstr("power of two"));
  EXPECT_THAT(gguf_refusal(GgufDraft{.version = 1}), HasSubstr("version 1"));
  EXPECT_THAT(gguf_refusal(GgufDraft{.version = 3 << 24}), HasSubstr("big-endian"));
}

TEST_F(Gguf, RefusesMisplacedTensors) {
  const auto refused = [](const std::string& name, uint32_t type, const std::vector<uint64_t>& axes,
                          uint64_t offset) {
    return gguf_refusal(GgufDraft().tensor("first", kF32Tensor, {9}, 0).tensor(name, type, axes, offset));
  };
  EXPECT_EQ(refused("w", kF32Tensor, {1}, 64), "accepted");
  EXPECT_THAT(refused("w", kF32Tensor, {1}, 32), HasSubstr("overlap"));
  EXPECT_THAT(refused("w", kF32Tensor, {1}, 65), HasSubstr("not aligned"));
  EXPECT_THAT(refused("w", kF32Tensor, {16}, ~uint64_t{31}), HasSubstr("truncated"));
  EXPECT_THAT(refused("w", kF32Tensor, {1U << 31, 1U << 31}, 64), HasSubstr("overflows"));
  EXPECT_THAT(refused("w", kF32Tensor, {1, 1, 1, 1, 1}, 64), HasSubstr("5 axes"));
  EXPECT_THAT(refused("w", kQ8Tensor, {16, 2}, 64), HasSubstr("whole Q8_0 blocks"));
  EXPECT_THAT(refused("first", kF32Tensor, {1}, 64), HasSubstr("twice"));
}

TEST_F(Gguf, RefusesAnIncompleteOrMixedSplit) {
  const auto first = put("m-00001-of-00002.gguf", split_part(0, "a"));
  const auto with_second = [&](const std::string& bytes) {
    put("m-00002-of-00002.gguf", bytes);
    return refusal([&] { open_checkpoint(first); });
  };
  EXPECT_THAT(refusal([&] { open_checkpoint(first); }), HasSubstr("m-00002-of-00002.gguf is missing"));
  EXPECT_EQ(with_second(split_part(1, "b")), "accepted");
  EXPECT_THAT(with_second(split_part(0, "b")), HasSubstr("another split"));
  EXPECT_THAT(with_second(split_part(1, "a")), HasSubstr("repeats"));
  put("m-00001-of-00002.gguf", split_part(0, "a", 3));
  EXPECT_THAT(with_second(split_part(1, "b", 3)), HasSubstr("2 tensors instead of 3"));
  EXPECT_THAT(refusal([&] { open_checkpoint(put("renamed.gguf", split_part(0, "a"))); }),
              HasSubstr("-00001-of-00002.gguf"));
}

}  // namespace
}  // namespace wiremul
