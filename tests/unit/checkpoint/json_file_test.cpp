#include "controller/checkpoint/json_file.h"

#include <nlohmann/json.hpp>

#include "tests/unit/checkpoint/scratch_files.h"

namespace wiremul {
namespace {

using JsonFile = ScratchFiles;

TEST_F(JsonFile, AllowsABomAndCrlf) {
  EXPECT_EQ(read_json_file(put("a.json", "\xef\xbb\xbf{\r\n\"a\": 1}\r\n")).at("a").get<int>(), 1);
}

TEST_F(JsonFile, NamesTheFileAndTheLine) {
  EXPECT_THAT(refusal([&] { read_json_file(put("a.json", "{\n\"a\": }")); }),
              testing::AllOf(HasSubstr("a.json"), HasSubstr("line 2")));
  EXPECT_THAT(refusal([] { parse_json("1e999", "big"); }), HasSubstr("big is not valid JSON"));
}

TEST_F(JsonFile, LimitsSize) {
  EXPECT_THAT(refusal([&] { read_json_file(put("a.json", "[1, 2]"), 5); }), HasSubstr("limit of 5"));
  EXPECT_THAT(refusal([] { parse_json("[1, 2]", "a", 5); }), HasSubstr("limit of 5"));
}

TEST_F(JsonFile, LimitsNestingOutsideStrings) {
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(parse_json(nested(kJsonDepthLimit), "a").is_array());
  EXPECT_TRUE(parse_json("\"\\\"" + nested(1000) + "\"", "a").is_string());
  EXPECT_THAT(refusal([&] { parse_json(nested(kJsonDepthLimit + 1), "a"); }), HasSubstr("levels deep"));
}

}  // namespace
}  // namespace wiremul
