#include "controller/model/model.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <deque>
#include <numeric>
#include <random>

#include "shared/base/error.h"
#include "tests/unit/model/recording_calculator.h"

namespace wiremul {
namespace {

// A GPT-OSS in memory, since that architecture has the most kinds of sum.
class TinyModel : public testing::Test {
 protected:
  static constexpr int64_t kWidth = 8, kVocabulary = 50, kHeads = 4, kExperts = 6, kChosen = 2;

  TinyModel() {
    checkpoint_.metadata["general.architecture"] = "gpt-oss";
    const std::map<std::string, int64_t> settings{{"block_count", 2},
                                                  {"context_length", 131072},
                                                  {"embedding_length", kWidth},
                                                  {"attention.head_count", kHeads},
                                                  {"attention.head_count_kv", kHeads / 2},
                                                  {"attention.sliding_window", 5},
                                                  {"expert_count", kExperts},
                                                  {"expert_used_count", kChosen},
                                                  {"expert_feed_forward_length", kWidth}};
    for (const auto& [key, value] : settings) checkpoint_.metadata["gpt-oss." + key] = value;
    add("token_embd.weight", {kVocabulary, kWidth});
    add("output_norm.weight", {kWidth});
    for (const std::string block : {"blk.0.", "blk.1."}) {
      add(block + "attn_norm.weight", {kWidth});
      add(block + "post_attention_norm.weight", {kWidth});
      add(block + "attn_sinks.weight", {kHeads});
      for (const char* name : {"attn_q", "attn_output"}) add_projection(block + name, {kWidth});
      for (const char* name : {"attn_k", "attn_v"}) add_projection(block + name, {kWidth / 2});
      add_projection(block + "ffn_gate_inp", {kExperts});
      for (const char* name : {"ffn_gate_exps", "ffn_up_exps", "ffn_down_exps"}) {
        add_projection(block + name, {kExperts, kWidth});
      }
    }
    for (int32_t i = 0; i < 70; ++i) tokens_.push_back(i * i % kVocabulary);
  }

  void add(const std::string& name, const std::vector<uint64_t>& shape) {
    auto& values =
        storage_.emplace_back(std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies()));
    for (float& value : values) value = std::normal_distribution<float>(0, 0.5)(random_);
    checkpoint_.tensors[name] = {"F32", ElementType::f32, shape, std::as_bytes(std::span(values))};
  }

  void add_projection(const std::string& name, std::vector<uint64_t> outputs) {
    add(name + ".bias", outputs);
    outputs.push_back(kWidth);
    add(name + ".weight", outputs);
  }

  static std::vector<float> predict(Model& model, std::span<const int32_t> tokens, Logits wanted) {
    std::vector<float> logits((wanted == Logits::all ? tokens.size() : 1) * kVocabulary);
    model.forward(tokens, wanted, logits);
    return logits;
  }

  std::mt19937 random_;
  std::deque<std::vector<float>> storage_;
  Checkpoint checkpoint_{.format = Checkpoint::Format::gguf};
  RecordingCalculator calculator_;
  std::vector<int32_t> tokens_;
};

TEST_F(TinyModel, BatchesGiveTheBitsOfSingleTokens) {
  Model model(checkpoint_, calculator_);
  const std::vector<float> together = predict(model, tokens_, Logits::all);
  model.reset();
  std::vector<float> singly;
  for (const int32_t& token : tokens_) {
    const std::vector<float> logits = predict(model, {&token, 1}, Logits::last);
    singly.insert(singly.end(), logits.begin(), logits.end());
  }
  EXPECT_EQ(singly, together);
  model.reset(3);
  EXPECT_EQ(predict(model, std::span(tokens_).subspan(3), Logits::last),
            std::vector(together.end() - kVocabulary, together.end()));
}

TEST_F(TinyModel, IndependentSumsShareAJobAndOnlyChosenExpertsAreSent) {
  constexpr size_t kTokens = 7;
  Model(checkpoint_, calculator_).forward(std::span(tokens_).first(kTokens), Logits::none);
  const auto job = [](const char* operation, size_t sums, size_t dense) {
    return testing::FieldsAre(operation, 1, sums * kTokens, dense * kTokens);
  };
  ASSERT_EQ(calculator_.requests.size(), 20);
  EXPECT_THAT(std::vector(calculator_.requests.begin() + 10, calculator_.requests.end()),
              testing::ElementsAre(
                  job("norm moments", 1, 1), job("attention input", 3, 3), job("rope", 2, 0),
                  job("attention scores", kHeads, kHeads), job("attention values", 2 * kHeads, 2 * kHeads),
                  job("attention output", 1, 1), job("norm moments", 1, 1), job("router", 1, 1),
                  job("expansion", 2 * kChosen + 1, 2 * kChosen + 1), job("contraction", 1, kChosen)));
}

TEST_F(TinyModel, SurvivesSumsThatAreAllZero) {
  calculator_.answers_zero = true;
  for (const bool paper : {false, true}) {
    Model model(checkpoint_, calculator_, {.average_experts = paper, .lookup_tables = paper});
    EXPECT_THAT(predict(model, tokens_, Logits::last), testing::Each(0));
  }
}

TEST_F(TinyModel, TheCacheCostsMemoryOnlyAsFarAsItIsUsed) {
  Model model(checkpoint_, calculator_);
  EXPECT_EQ(model.info().context, kDefaultContext);
  Model whole(checkpoint_, calculator_, {.context = model.info().trained_context});
  whole.forward(tokens_, Logits::none);
  struct stat cache {};
  ASSERT_EQ(::fstat(calculator_.shared.back()->descriptor(), &cache), 0);
  EXPECT_GT(cache.st_blocks, 0);
  EXPECT_LT(cache.st_blocks * 512, cache.st_size / 8);
}

TEST_F(TinyModel, RefusedTokensLeaveTheCacheAsItWas) {
  Model model(checkpoint_, calculator_, {.context = 3});
  model.forward(std::vector{1, 2}, Logits::none);
  for (const std::vector<int32_t>& bad : {std::vector<int32_t>{}, {1, 2}, {-1}, {kVocabulary}}) {
    EXPECT_THROW(model.forward(bad, Logits::none), InputError);
  }
  model.forward(std::vector{3}, Logits::none);
  EXPECT_EQ(model.position(), 3);
}

TEST_F(TinyModel, TheObserverSeesEachLayerOfEachBatch) {
  Model model(checkpoint_, calculator_);
  std::vector<std::pair<uint32_t, size_t>> seen;
  model.observe([&](uint32_t layer, std::span<const float> hidden) {
    seen.emplace_back(layer, hidden.size() / kWidth);
  });
  model.forward(std::span(tokens_).first(Model::kBatchTokens + 1), Logits::none);
  using testing::Pair;
  EXPECT_THAT(seen, testing::ElementsAre(Pair(0, Model::kBatchTokens), Pair(1, Model::kBatchTokens),
                                         Pair(0, 1), Pair(1, 1)));
}

TEST_F(TinyModel, LookupTablesChangeTheLogits) {
  Model exact(checkpoint_, calculator_);
  Model tabled(checkpoint_, calculator_, {.lookup_tables = true});
  EXPECT_NE(predict(exact, tokens_, Logits::last), predict(tabled, tokens_, Logits::last));
}

}  // namespace
}  // namespace wiremul
