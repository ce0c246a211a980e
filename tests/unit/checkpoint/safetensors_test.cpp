#include "controller/checkpoint/header_checks.h"
#include "controller/checkpoint/model_file.h"
#include "tests/unit/checkpoint/scratch_files.h"

namespace wiremul {
namespace {

std::string entry(const std::string& name, const std::string& type, const std::string& shape,
                  const std::string& offsets) {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}})", name, type, shape, offsets);
}

std::string safetensors_file(const std::string& entries, const std::string& data) {
  return raw<uint64_t>(entries.size() + 2) + "{" + entries + "}" + data;
}

std::string shard_of(const std::string& name) {
  return safetensors_file(entry(name, "F32", "1", "0,4"), "abcd");
}

std::string safetensors_refusal(const std::string& file) {
  return refusal([&] { parse_safetensors(std::as_bytes(std::span(file)), "a.safetensors"); });
}

class Safetensors : public ScratchFiles {
 protected:
  void put_index(const std::string& entries) const {
    put("model.safetensors.index.json", R"({"weight_map":{)" + entries + "}}");
  }
  std::string folder_refusal() const {
    return refusal([&] { open_checkpoint(folder_); });
  }
};

TEST_F(Safetensors, OpensByFolderOrByFile) {
  const auto file =
      put("model.safetensors",
          safetensors_file(R"("__metadata__":{"format":"pt"},)" + entry("w", "BF16", "1,2", "1,5") + "," +
                               entry("s", "U8", "", "0,1") + "," + entry("e", "F16", "0,7", "1,1"),
                           "abcde"));
  for (const auto& path : {folder_, file}) {
    const Checkpoint checkpoint = open_checkpoint(path);
    EXPECT_EQ(checkpoint.path, folder_);
    EXPECT_EQ(checkpoint.tensors.size(), 3U);
    EXPECT_EQ(checkpoint.tensors.at("w").type, ElementType::bf16);
    EXPECT_THAT(checkpoint.tensors.at("w").shape, ElementsAre(1, 2));
    EXPECT_EQ(as_characters(checkpoint.tensors.at("w").bytes), "bcde");
    EXPECT_EQ(checkpoint.tensors.at("s").type_name, "U8");
    EXPECT_FALSE(checkpoint.tensors.at("s").type);
  }
}

TEST_F(Safetensors, RefusesEveryTruncation) {
  const std::string file = shard_of("w");
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT(safetensors_refusal(file.substr(0, size)), HasSubstr("truncated"));
  }
}

TEST_F(Safetensors, RefusesSizesThatDisagree) {
  const auto refused = [](const std::string& entries) {
    return safetensors_refusal(safetensors_file(entries, "abcd"));
  };
  EXPECT_THAT(refused(entry("w", "F32", "2", "0,4")), HasSubstr("does not match"));
  EXPECT_THAT(refused(entry("w", "F32", "4611686018427387905", "0,4")), HasSubstr("does not match"));
  EXPECT_THAT(refused(entry("w", "F32", "1", "4,0")), HasSubstr("ends before"));
  EXPECT_THAT(refused(entry("w", "F32", "1", "18446744073709551611,18446744073709551615")),
              HasSubstr("truncated"));
  EXPECT_THAT(refused(entry("w", "F32", "-1", "0,4")), HasSubstr("lacks a valid"));
  EXPECT_THAT(refused(R"("w":3)"), HasSubstr("lacks a valid"));
  EXPECT_THAT(refused(entry("w", "F16", "1", "0,2")), HasSubstr("belong to no tensor"));
  EXPECT_THAT(refused(entry("v", "F16", "1", "0,2") + "," + entry("w", "F16", "1", "1,3")),
              HasSubstr("overlap"));
}

TEST_F(Safetensors, FollowsShardsThatAreSymlinksOutOfTheFolder) {
  const auto snapshot = put("snapshot/model.safetensors.index.json",
                            R"({"weight_map":{"a":"1.safetensors","b":"2.safetensors"}})")
                            .parent_path();
  std::filesystem::create_symlink(put("blobs/x", shard_of("a")), snapshot / "1.safetensors");
  std::filesystem::create_symlink(put("blobs/y", shard_of("b")), snapshot / "2.safetensors");
  for (const auto& path : {snapshot, snapshot / "2.safetensors"}) {
    const Checkpoint checkpoint = open_checkpoint(path);
    EXPECT_EQ(checkpoint.path, snapshot);
    EXPECT_EQ(checkpoint.files.size(), 2U);
    EXPECT_EQ(checkpoint.tensors.size(), 2U);
  }
}

TEST_F(Safetensors, RefusesShardNamesThatLeaveTheFolder) {
  for (const std::string& name : {std::string("../x"), std::string("a/../../x"), (folder_ / "x").string()}) {
    put_index(R"("a":")" + name + "\"");
    EXPECT_THAT(folder_refusal(), HasSubstr("outside its folder"));
  }
}

TEST_F(Safetensors, RefusesShardsThatDisagreeWithTheIndex) {
  put_index(R"("a":"1","b":"2")");
  put("1", shard_of("a"));
  EXPECT_THAT(folder_refusal(), HasSubstr("2 is missing"));
  put("2", shard_of("c"));
  EXPECT_THAT(folder_refusal(), HasSubstr(R"(lacks tensor "b")"));
  put("2", safetensors_file(entry("a", "F16", "1", "0,2") + "," + entry("b", "F16", "1", "2,4"), "abcd"));
  EXPECT_THAT(folder_refusal(), HasSubstr(R"(repeats tensor "a")"));
  put_index("");
  EXPECT_THAT(folder_refusal(), HasSubstr("no weight_map"));
}

TEST_F(Safetensors, ExplainsAFolderWithoutUsableWeights) {
  EXPECT_THAT(folder_refusal(), HasSubstr("has no model.safetensors"));
  const auto pickle = put("pytorch_model.bin", "PK");
  EXPECT_THAT(folder_refusal(), HasSubstr("save_pretrained"));
  EXPECT_THAT(refusal([&] { open_checkpoint(pickle); }), HasSubstr("neither GGUF nor safetensors"));
  put("tiny.gguf", "");
  EXPECT_THAT(folder_refusal(), HasSubstr("tiny.gguf"));
  put("model.safetensors", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
  EXPECT_THAT(folder_refusal(), HasSubstr("git lfs pull"));
}

}  // namespace
}  // namespace wiremul
