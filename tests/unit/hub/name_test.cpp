#include "controller/hub/name.h"

#include <gmock/gmock.h>

#include "shared/base/error.h"

namespace wiremul {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> files_for(const std::string& tag, const std::vector<std::string>& files) {
  std::vector<std::string> chosen;
  for (const GgufChoice& choice : choices_with_tag(gguf_choices(files), tag)) {
    chosen.insert(chosen.end(), choice.files.begin(), choice.files.end());
  }
  return chosen;
}

TEST(HubName, SplitsOffTheTag) {
  const HubName name = parse_hub_name("owner/Model-1.5B.gguf:Q4_K_M");
  EXPECT_EQ(name.repository, "owner/Model-1.5B.gguf");
  EXPECT_EQ(name.tag, "Q4_K_M");
}

TEST(HubName, GivesGpt2ItsOwner) {
  EXPECT_EQ(parse_hub_name("gpt2").repository, "openai-community/gpt2");
  EXPECT_EQ(parse_hub_name("gpt2").alias, "gpt2");
}

TEST(HubName, RefusesWhatLooksLikeAPath) {
  for (const char* name : {"", "model", "/gpt2", "./gpt2", "../gpt2", "~/gpt2", "a/b/c", "a/b/", "a/b.GGUF",
                           "a/model.safetensors", "a/..", "a b/c", "a--b/c", "https://host/a/b", "a/b:"}) {
    EXPECT_THROW(parse_hub_name(name), InputError) << name;
  }
}

TEST(GgufTag, MatchesAWholeQuantisationInAnyCase) {
  const std::vector<std::string> files{"m-Q4_K.gguf", "m-Q4_K_M.gguf",   "m.IQ4_K.gguf", "m-BF16.gguf",
                                       "m.f16.gguf",  "mmproj-F16.gguf", "m-Q8_0.txt"};
  EXPECT_THAT(files_for("q4_k", files), ElementsAre("m-Q4_K.gguf"));
  EXPECT_THAT(files_for("Q4_k_m", files), ElementsAre("m-Q4_K_M.gguf"));
  EXPECT_THAT(files_for("F16", files), ElementsAre("m.f16.gguf"));
  EXPECT_THAT(files_for("Q8_0", files), IsEmpty());
}

TEST(GgufTag, AFileNameSettlesATie) {
  const std::vector<std::string> files{"m-Q8_0.gguf", "big-m-Q8_0.gguf"};
  EXPECT_EQ(files_for("Q8_0", files).size(), 2);
  EXPECT_THAT(files_for("m-Q8_0", files), ElementsAre("m-Q8_0.gguf"));
  EXPECT_THAT(files_for("m-Q8_0.gguf", files), ElementsAre("m-Q8_0.gguf"));
}

TEST(GgufTag, TakesASplitSetOnlyWhole) {
  const std::string first = "Q6_K/m-00001-of-00002.gguf";
  const std::string second = "Q6_K/m-00002-of-00002.gguf";
  EXPECT_THAT(files_for("Q6_K", {second, first}), ElementsAre(first, second));
  EXPECT_THAT(files_for("Q6_K", {first}), IsEmpty());
  EXPECT_THAT(files_for("Q6_K", {first, second, "Q6_K/m.gguf"}), ElementsAre("Q6_K/m.gguf"));
}

}  // namespace
}  // namespace wiremul
