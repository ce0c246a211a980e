// Every job here runs on the same switch, one after another, over cables that spoil frames both ways.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <future>
#include <random>

#include "allreduce/include/wiremul/allreduce.h"
#include "allreduce/tensors.h"
#include "shared/config/config.h"
#include "soft_switch/standalone.h"

namespace wiremul::allreduce {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kLargestFloat = std::numeric_limits<float>::max();

class Allreduce : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    const Faults faults{.drop = 0.01, .duplicate = 0.01, .reorder = 0.01, .delay = 0.005, .foreign = 0.001};
    hosted_ = std::make_unique<HostedSwitchMl>(32, SoftSwitchConfig{.faults = faults});
  }
  static void TearDownTestSuite() { hosted_.reset(); }

  static Options job_of(int workers) {
    return {.workers = workers, .shared_memory = hosted_->shared_memory()};
  }

  static void on_each_rank(Options options, const std::function<void(Worker&, int)>& work) {
    std::vector<std::future<void>> ranks;
    for (; options.rank < options.workers; ++options.rank) {
      ranks.push_back(std::async(std::launch::async, [options, &work] {
        Worker worker(options);
        work(worker, options.rank);
      }));
    }
    for (std::future<void>& rank : ranks) rank.get();
  }

  // Also checks that all ranks get the same bits.
  static std::vector<float> sum_of(std::vector<std::vector<float>> values) {
    on_each_rank(job_of(values.size()), [&](Worker& worker, int rank) { worker.sum(values[rank]); });
    for (const auto& other : values) {
      EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(other)), std::as_bytes(std::span(values[0]))));
    }
    return values[0];
  }

  static inline std::unique_ptr<HostedSwitchMl> hosted_;
};

void expect_exact_integers(Worker& worker, int rank, uint32_t workers, size_t count) {
  std::mt19937 random(count);
  std::vector<int32_t> values(count);
  std::vector<int32_t> expected(count);
  for (size_t index = 0; index < count; ++index) {
    const uint32_t word = random();
    uint32_t total = 0;
    for (uint32_t other = 0; other < workers; ++other) total += std::rotl(word, other);
    values[index] = std::rotl(word, rank);
    expected[index] = total;
  }
  worker.sum(values);
  EXPECT_TRUE(values == expected) << count << " values on rank " << rank << " of " << workers;
}

TEST_F(Allreduce, IntegersAreExactWhateverIsLost) {
  for (const int workers : {1, 2, 4, 8, 32}) {
    for (const int entries : {64, 256}) {
      Options options = job_of(workers);
      options.entries = entries;
      options.window = entries == 64 ? 128 : 21;
      std::atomic<uint64_t> retransmissions = 0;
      on_each_rank(options, [&](Worker& worker, int rank) {
        for (const size_t count : {1, 0, 63, 64, 65, 256, 257, 5'000, 40'001}) {
          expect_exact_integers(worker, rank, workers, count);
        }
        retransmissions += worker.statistics().retransmissions;
      });
      EXPECT_TRUE(workers == 1 || retransmissions > 0);
    }
  }
}

TEST_F(Allreduce, FloatsOfEveryMagnitudeKeepTheirPrecision) {
  for (const int workers : {2, 3, 32}) {
    constexpr int kBlocks = 272;  // One for each exponent, from the denormals up.
    std::mt19937 random(workers);
    std::vector values(workers, std::vector<float>(kBlocks * 256 - 7));
    std::vector<double> expected(values[0].size());
    for (std::vector<float>& own : values) {
      for (size_t index = 0; index < own.size(); ++index) {
        own[index] = std::ldexp(std::uniform_real_distribution<float>(-1, 1)(random),
                                static_cast<int>(index / 256) - 149);
        expected[index] += own[index];
      }
    }
    const std::vector<float> sums = sum_of(values);
    for (size_t index = 0; index < sums.size(); ++index) {
      const double largest = std::ldexp(1.0, static_cast<int>(index / 256) - 149);
      const double bound =
          std::max(largest, 0x1p-126) * workers * workers * 0x1p-30 + largest * workers * 0x1p-22;
      ASSERT_NEAR(sums[index], expected[index], bound + 0x1p-150) << index << " with " << workers;
    }
  }
}

TEST_F(Allreduce, FloatCallsShorterAndLongerThanTheWindowFollowEachOther) {
  Options options = job_of(2);
  options.entries = 64;
  options.window = 8;
  on_each_rank(options, [](Worker& worker, int rank) {
    for (size_t count = 0; count < 64 * 20; count += 37) {
      std::vector<float> values(count);
      for (size_t index = 0; index < count; ++index) values[index] = index * (rank + 1);
      worker.sum(values);
      for (size_t index = 0; index < count; ++index) EXPECT_EQ(values[index], 3 * index);
    }
  });
}

TEST_F(Allreduce, TheLargestFloatsAddAndOverflowAsFloatsDo) {
  EXPECT_THAT(sum_of({{kLargestFloat, kLargestFloat, -kLargestFloat, 0x1p127F},
                      {0, kLargestFloat, -kLargestFloat, -0x1p126F}}),
              ElementsAre(kLargestFloat, kInf, -kInf, 0x1p126F));
  EXPECT_THAT(sum_of({{0, 0x1p-149F}, {0, 0x1p-148F}}), ElementsAre(0, 0x3p-149F));
}

TEST_F(Allreduce, NanAndInfinityReachEveryRankAndSpareTheirNeighbours) {
  std::vector values(2, std::vector<float>(50'000, 1));
  for (size_t at = 0; at < 50'000; at += 1'000) {
    std::ranges::copy(std::array{NAN, kInf, 1.0F, kInf, kInf, kInf}, values[0].begin() + at + 994);
    std::ranges::copy(std::array{1.0F, 1.0F, -kInf, -kInf, kInf, NAN}, values[1].begin() + at + 994);
  }
  const std::vector<float> sums = sum_of(values);
  for (size_t index = 0; index < sums.size(); ++index) {
    const size_t place = index % 1'000;
    const float expected = place < 994 ? 2 : std::array{NAN, kInf, -kInf, NAN, kInf, NAN}[place - 994];
    ASSERT_THAT(sums[index], testing::NanSensitiveFloatEq(expected)) << index;
  }
}

TEST_F(Allreduce, ADeadPeerIsNamedAndTheNextJobRuns) {
  Options options = job_of(4);
  options.timeout = 1s;
  on_each_rank(options, [](Worker& worker, int rank) {
    expect_exact_integers(worker, rank, 4, 100);
    if (rank == 2) return;
    std::vector<float> values(100'000);
    EXPECT_THAT([&] { worker.sum(values); },
                testing::Throws<MissingRanks>(testing::AllOf(
                    testing::Field(&MissingRanks::ranks, ElementsAre(2)),
                    testing::Property(&MissingRanks::what, HasSubstr("rank 2 sent nothing for 1 s")))));
    EXPECT_THAT([&] { worker.sum(values); },
                ThrowsMessage<std::runtime_error>(HasSubstr("an earlier sum failed")));
  });
  on_each_rank(job_of(4), [](Worker& worker, int rank) { expect_exact_integers(worker, rank, 4, 100'000); });
}

TEST_F(Allreduce, RanksThatNeverJoinAreNamed) {
  Options options = job_of(3);
  options.rank = 1;
  options.timeout = 500ms;
  EXPECT_THAT([&] { Worker{options}; }, ThrowsMessage<MissingRanks>(HasSubstr("ranks 0, 2 did not join")));
}

TEST_F(Allreduce, CallsThatDifferFailOnEveryRank) {
  const auto differs = ThrowsMessage<std::runtime_error>(HasSubstr("must make the same calls"));
  on_each_rank(job_of(2), [&](Worker& worker, int rank) {
    std::vector<int32_t> values(10 + rank);
    EXPECT_THAT([&] { worker.sum(values); }, differs);
  });
  on_each_rank(job_of(2), [&](Worker& worker, int rank) {
    std::vector<int32_t> integers(10);
    std::vector<float> floats(10);
    EXPECT_THAT([&] { rank == 0 ? worker.sum(integers) : worker.sum(floats); }, differs);
  });
}

TEST_F(Allreduce, BadOptionsAreRefused) {
  const auto expect_refusal = [](const Options& options, const char* reason) {
    EXPECT_THAT([&] { Worker{options}; }, ThrowsMessage<std::runtime_error>(HasSubstr(reason)));
  };
  const std::string path = hosted_->shared_memory();
  const std::atomic<bool> cancelled = true;
  expect_refusal({}, "set either switch_ip or shared_memory");
  expect_refusal(job_of(33), "make it 1 to 32");
  expect_refusal({.rank = 1, .shared_memory = path}, "the rank is 1");
  expect_refusal({.shared_memory = path, .entries = 128}, "use 64 or 256");
  expect_refusal({.shared_memory = path, .window = 257}, "use 256 or fewer");
  expect_refusal({.shared_memory = "/dev/null"}, "is not the shared memory of a wiremul switch");
  expect_refusal({.switch_ip = "switch"}, "is not an IPv4 address");
  expect_refusal({.shared_memory = path, .cancel = &cancelled}, "cancelled");
  const Worker first(job_of(1));
  expect_refusal(job_of(1), "another worker is rank 0");
}

// The first entry that a worker sends for `value`, given the exponent that all agreed on.
uint32_t entry_for(float value, uint32_t workers, int8_t exponent) {
  FloatTensor tensor(std::span(&value, 1), 64, workers);
  alignas(64) std::array<std::byte, 256> entries{};
  tensor.agree(0, {std::max(exponent, tensor.propose(0)[0]), 0});
  tensor.encode(0, entries.data());
  return __builtin_bswap32(load<uint32_t>(entries.data()));
}

TEST(FloatEntries, AreThoseOfSwitchMl) {
  EXPECT_EQ(entry_for(1.5, 2, 3), 0x0c00'0000u);
  EXPECT_EQ(entry_for(-5, 2, 1), 0xd800'0000u);
}

TEST(FloatEntries, NeverOverflowTheirSum) {
  for (uint64_t workers = 1; workers <= 32; ++workers) {
    for (const float value : {std::nextafter(1.0F, 0.0F), kLargestFloat}) {
      EXPECT_LE(entry_for(value, workers, 0) * workers, uint64_t{INT32_MAX}) << workers;
    }
  }
}

}  // namespace
}  // namespace wiremul::allreduce
